"""Filling and reading topics in tests. `write` and `read` go round the code under test."""

import time
from typing import NamedTuple

import confluent_kafka

from streambayes.errors import KafkaUnavailable, Stale
from streambayes.kafka.protocol import Outgoing, Partition

CLIENTS = ["kafka-python", "confluent-kafka"]
QUICK = {"heartbeat.interval.ms": 100, "fetch.wait.max.ms": 20}


class Topics(NamedTuple):
    servers: str
    input: str
    output: str

    @property
    def source(self):
        return Partition(self.input, 0)

    def write(self, *values, **options):
        write(self.servers, self.input, values, **options)

    def published(self):
        return [message.value() for message in read(self.servers, self.output)]


def producer(servers, **properties):
    return confluent_kafka.Producer({"bootstrap.servers": servers, "retry.backoff.ms": 5, **properties})


def write(servers, topic, values, properties=None, **fields):
    client, errors = producer(servers, **properties or {}), []
    for value in values:
        client.produce(topic, value, on_delivery=lambda error, _: errors.append(error), **fields)
    client.flush(20)
    assert errors == [None] * len(values)


def open_transaction(servers, topic, values):
    client = producer(servers, **{"transactional.id": f"{topic}-writer"})
    client.init_transactions(20)
    client.begin_transaction()
    for value in values:
        client.produce(topic, value, partition=0)
    client.flush(20)
    return client


def read(servers, topic, partitions=1):
    """All committed messages, once no transaction is open."""
    options = {"group.id": "unused", "enable.partition.eof": True, "fetch.wait.max.ms": 10, "enable.auto.commit": False}
    with confluent_kafka.Consumer({"bootstrap.servers": servers, **options}) as consumer:
        messages = []
        for number in range(partitions):
            partition = confluent_kafka.TopicPartition(topic, number, 0)
            messages += eventually(lambda partition=partition: _to_the_end(consumer, partition))
    return messages


def _to_the_end(consumer, partition):
    consumer.assign([partition])
    messages = []
    while not (message := consumer.poll(20)).error():
        messages.append(message)
    return messages if message.offset() == consumer.get_watermark_offsets(partition, cached=True)[1] else None


def outgoing(topic, *values):
    return Outgoing(topic, values, [None] * len(values), [None] * len(values))


def eventually(attempt, seconds=30):
    end = time.monotonic() + seconds
    while (result := attempt()) is None or result is False:
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.01)
    return result


def start(stream):
    """Claims, and seeks to the group's offsets."""
    claimed = eventually(stream.claim)
    stream.seek({partition: committed.offset if committed else 0 for partition, committed in claimed.items()})
    return claimed


def start_again(stream):
    def attempt():
        try:
            return start(stream)
        except (KafkaUnavailable, Stale):
            return None

    return eventually(attempt, 60)


def read_to(source, ends):
    """Polls a stream or a reader until each partition is read up to its end."""
    batches = []

    def arrived():
        batches.extend(source.poll(1000, 0.1))
        return {records.partition: records.next_offset for records in batches} == ends

    eventually(arrived)
    return batches


def column(batches, name):
    return [item for records in batches for item in getattr(records, name)]


def becomes_stale(stream):
    def stale():
        try:
            stream.poll(1000, 0.05)
        except Stale:
            return True
        return False

    return eventually(stale)
