from contextlib import closing

import pytest
from kafka import KafkaProducer

from streambayes.errors import StreambayesError
from streambayes.kafka import open_sender
from streambayes.kafka.protocol import Outgoing
from tests.kafka.topics import outgoing, read


def test_records_arrive_in_order(settings, topics, keep):
    values = [b"%d" % number * 1000 for number in range(2500)]  # more than may be unacknowledged at once
    sender = keep(open_sender(settings()))
    sender.send(outgoing(topics.output, *values))
    sender.flush()
    assert topics.published() == values


def test_a_key_goes_to_the_partition_that_java_chooses(settings, kafka, name, create_topic, keep):
    keys = [b"", *(b"key %d" % number * number for number in range(1, 20))]
    ours, reference = create_topic(name, 3), create_topic(f"{name}.reference", 3)
    sender = keep(open_sender(settings()))
    sender.send(Outgoing(ours, keys, keys, [None] * len(keys)))
    sender.flush()
    with closing(KafkaProducer(bootstrap_servers=kafka)) as producer:
        expected = {key: producer.send(reference, key, key).get(20).partition for key in keys}
    assert {message.key(): message.partition() for message in read(kafka, ours, 3)} == expected


def test_records_without_a_key_reach_every_partition(settings, kafka, name, create_topic, keep):
    sender = keep(open_sender(settings()))
    sender.send(outgoing(create_topic(name, 3), *[b"v"] * 300))
    sender.flush()
    assert {message.partition() for message in read(kafka, name, 3)} == {0, 1, 2}


def test_a_null_header_value_can_be_sent(settings, topics, keep):
    sender = keep(open_sender(settings()))
    sender.send(Outgoing(topics.output, [b"v"], [None], [[("null", None)]]))
    sender.flush()
    assert read(topics.servers, topics.output)[0].headers() in ([("null", None)], [("null", b"")])


def test_a_refused_record_fails_every_later_flush(settings, name, create_topic, keep):
    sender = keep(open_sender(settings()))
    sender.send(outgoing(create_topic(name, cleanup_policy="compact"), b"no key"))
    for _ in range(2):
        with pytest.raises(StreambayesError, match="compacted topic takes only records with keys"):
            sender.flush()
