import random
from contextlib import closing

import pytest
from kafka import KafkaProducer

from streambayes.errors import Stale
from streambayes.kafka import open_reader
from streambayes.kafka.protocol import Partition
from tests.kafka.topics import column, open_transaction, read_to, write


def test_columns_are_as_written(settings, topics, keep):
    topics.write(b"skipped")
    topics.write(b"a", key=b"k", headers=[("h", b"1"), ("null", None), ("", b"")], timestamp=1_700_000_000_123)
    topics.write(None, b"", timestamp=1_700_000_000_456)
    batches = read_to(keep(open_reader(settings(), {topics.source: 1})), {topics.source: 4})
    assert column(batches, "offsets") == [1, 2, 3]
    assert column(batches, "values") == [b"a", None, b""]
    assert column(batches, "keys") == [b"k", None, None]
    assert column(batches, "headers") == [[("h", b"1"), ("null", None), ("", b"")], None, None]
    assert column(batches, "timestamps") == [1_700_000_000_123, 1_700_000_000_456, 1_700_000_000_456]


def test_a_header_name_that_is_not_utf8_holds_nothing_up(settings, topics, keep):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    with closing(KafkaProducer(bootstrap_servers=topics.servers, linger_ms=1000)) as producer:
        for headers in ([("before", b"0")], [("good", b"1"), (Latin1("café"), b"2")], [("after", b"3")]):
            producer.send(topics.input, b"v", headers=headers)
    batches = read_to(keep(open_reader(settings(), {topics.source: 0})), {topics.source: 3})
    before, odd, after = column(batches, "headers")
    assert (before, after) == ([("before", b"0")], [("after", b"3")])
    assert odd in (None, [("good", b"1"), ("caf\ufffd", b"2")])


def test_only_committed_records_are_read(settings, topics, keep):
    open_transaction(topics.servers, topics.input, [b"a"]).commit_transaction()
    writer = open_transaction(topics.servers, topics.input, [b"pending"])
    topics.write(b"b")
    reader = keep(open_reader(settings(), {topics.source: 0}))
    assert column(read_to(reader, {topics.source: 2}), "values") == [b"a"]
    writer.abort_transaction()
    batches = read_to(reader, {topics.source: 5})
    assert (column(batches, "offsets"), column(batches, "values")) == ([3], [b"b"])


def test_every_compression_codec_is_read(settings, topics, keep):
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        topics.write(codec.encode() * 1000, properties={"compression.type": codec})
    batches = read_to(keep(open_reader(settings(), {topics.source: 0})), {topics.source: 4})
    assert column(batches, "values") == [codec.encode() * 1000 for codec in codecs]


def test_a_record_larger_than_a_fetch_is_read(settings, kafka, name, create_topic, keep):
    partition = Partition(create_topic(name, max_message_bytes=10_000_000), 0)
    values = [random.Random(size).randbytes(size) for size in (1_100_000, 6_000_000, 1)]
    write(kafka, name, values, {"message.max.bytes": 10_000_000})
    assert column(read_to(keep(open_reader(settings(), {partition: 0})), {partition: 3}), "values") == values


def test_a_poll_is_bounded_in_bytes_however_well_records_compress(settings, topics, keep):
    topics.write(*[bytes(500_000)] * 200, properties={"compression.type": "zstd"})
    batches = read_to(keep(open_reader(settings(), {topics.source: 0})), {topics.source: 200})
    assert max(len(records.values) for records in batches) * 500_000 <= 32_000_000


def test_a_position_outside_the_partition_is_stale(settings, topics, keep):
    with pytest.raises(Stale, match="outside its partition"):
        keep(open_reader(settings(), {topics.source: 5})).poll(10, 30)
