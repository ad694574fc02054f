import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from streambayes.errors import Stale, StreambayesError
from streambayes.kafka import open_cluster, open_stream
from streambayes.kafka.protocol import Committed, Outgoing, Partition
from streambayes.kafka.python.assignor import RoundRobin
from tests.kafka.topics import (
    CLIENTS,
    becomes_stale,
    column,
    eventually,
    open_transaction,
    outgoing,
    read,
    read_to,
    start,
    write,
)

each_delivery = pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])


def other(client):
    return CLIENTS[1 - CLIENTS.index(client)]


@each_delivery
def test_the_other_client_takes_over_the_offset_and_its_note(settings, client, topics, keep, delivery):
    topics.write(b"a", b"b", b"c")
    committed = Committed(2, '{"é": 1} ' + "n" * 980)
    first = keep(open_stream(settings(delivery=delivery)))
    assert start(first) == {topics.source: None}
    first.publish([outgoing(topics.output, b"A", b"B")], {topics.source: committed})
    assert eventually(first.claim) == {topics.source: committed}
    first.close()

    second = keep(open_stream(settings(delivery=delivery, kafka_client=other(client))))
    assert start(second) == {topics.source: committed}
    assert column(read_to(second, {topics.source: 3}), "values") == [b"c"]
    assert topics.published() == [b"A", b"B"]


def test_a_note_is_stored_with_the_zero_byte_that_confluent_kafka_reads_up_to(settings, topics, kafka_admin, keep):
    stream, group = keep(open_stream(settings(delivery="at-least-once"))), settings().group
    start(stream)
    stream.publish([], {topics.source: Committed(0, "note")})
    assert kafka_admin.list_group_offsets(group)[group][topics.source].metadata == "note\0"


@each_delivery
def test_offsets_alone_are_committed_while_another_thread_polls(settings, topics, keep, delivery):
    stream = keep(open_stream(settings(delivery=delivery)))
    start(stream)
    with ThreadPoolExecutor() as pool:
        polling = pool.submit(stream.poll, 10, 60)
        stream.publish([outgoing(topics.output)], {topics.source: Committed(0, "note")})
        topics.write(b"a")
        assert column(polling.result(30), "values") == [b"a"]
    assert eventually(stream.claim) == {topics.source: Committed(0, "note")}


def test_polling_passes_markers_and_aborted_records(settings, topics, keep):
    open_transaction(topics.servers, topics.input, [b"kept"]).commit_transaction()
    open_transaction(topics.servers, topics.input, [b"aborted", b"aborted"]).abort_transaction()
    stream = keep(open_stream(settings()))
    start(stream)
    batches = read_to(stream, {topics.source: 5})
    assert (column(batches, "offsets"), column(batches, "values")) == ([0], [b"kept"])

    open_transaction(topics.servers, topics.input, [b"aborted"]).abort_transaction()
    assert column(read_to(stream, {topics.source: 7}), "values") == []


def test_a_seek_drops_what_was_fetched_and_a_poll_keeps_to_its_limit(settings, topics, keep):
    topics.write(*[b"%d" % number for number in range(10)])
    stream = keep(open_stream(settings()))
    start(stream)
    assert column(stream.poll(1, 30), "offsets") == [0]
    for offset in (7, 2):
        eventually(stream.claim)
        stream.seek({topics.source: offset})
        assert column(read_to(stream, {topics.source: 10}), "offsets") == list(range(offset, 10))


def test_a_position_outside_the_partition_is_stale_and_never_reset(settings, topics, keep):
    topics.write(b"a")
    stream = keep(open_stream(settings()))
    eventually(stream.claim)
    stream.seek({topics.source: 50})
    with pytest.raises(Stale, match="outside its partition"):
        stream.poll(10, 30)
    start(stream)
    assert column(read_to(stream, {topics.source: 1}), "values") == [b"a"]


def test_records_of_several_topics_and_partitions_stay_apart(settings, kafka, name, create_topic, keep):
    events, labels = create_topic(f"{name}.in", 2), create_topic(f"{name}.labels")
    partitions = [Partition(events, 0), Partition(events, 1), Partition(labels, 0)]
    for partition in partitions:
        write(kafka, partition.topic, [str(partition).encode()] * 2, partition=partition.number)
    stream = keep(open_stream(settings(label_topic=labels)))
    assert list(start(stream)) == partitions
    batches = read_to(stream, dict.fromkeys(partitions, 2))
    assert len(column(batches, "values")) == 6
    assert all(set(records.values) == {str(records.partition).encode()} for records in batches)


def test_keys_headers_and_order_survive_publishing(settings, topics, keep):
    values = [b"%d" % number for number in range(3000)]
    keys = [None, b"", b"k"] * 1000
    headers = [None, (("a", b"1"), ("a", b"2")), [("", b""), ("é \n", b"\xff")]] * 1000
    stream = keep(open_stream(settings()))
    start(stream)
    stream.publish([Outgoing(topics.output, values, keys, headers)], {topics.source: Committed(0, "")})
    published = [(each.value(), each.key(), each.headers()) for each in read(topics.servers, topics.output)]
    assert published == list(zip(values, keys, [pairs and list(pairs) for pairs in headers], strict=True))


def test_a_failed_publish_commits_nothing_and_the_stream_goes_on(settings, topics, keep):
    stream = keep(open_stream(settings()))
    start(stream)
    with pytest.raises(StreambayesError, match="too large"):
        stream.publish([outgoing(topics.output, b"lost", b"x" * 1_500_000)], {topics.source: Committed(2, "")})
    with pytest.raises(Stale):
        stream.publish([outgoing(topics.output, b"out of turn")], {topics.source: Committed(3, "")})
    assert start(stream) == {topics.source: None}
    stream.publish([outgoing(topics.output, b"again")], {topics.source: Committed(1, "")})
    assert topics.published() == [b"again"]


def test_batches_fit_an_output_topic_with_a_small_size_limit(settings, kafka, name, create_topic, keep):
    source, output = Partition(create_topic(f"{name}.in"), 0), create_topic(f"{name}.out", max_message_bytes=5000)
    values = [b"x" * 100] * 300 + [b"x" * keep(open_cluster(settings())).largest_record(output)]
    stream = keep(open_stream(settings()))
    start(stream)
    stream.publish([outgoing(output, *values)], {source: Committed(0, "")})
    assert [message.value() for message in read(kafka, output)] == values


@each_delivery
def test_both_clients_share_a_group_and_an_old_generation_is_fenced(settings, client, topics, keep, delivery):
    first = keep(open_stream(settings(delivery=delivery)))
    second = keep(open_stream(settings(delivery=delivery, kafka_client=other(client))))
    start(first)
    with ThreadPoolExecutor() as pool:
        joining = pool.submit(start, second)
        becomes_stale(first)
        joining.result()
    with pytest.raises(Stale):
        first.publish([outgoing(topics.output, b"zombie")], {topics.source: Committed(1, "")})
    # A rebalance may take two rounds, and needs both members in each.
    eventually(lambda: None not in [first.claim(), second.claim()])
    claims = [start(first), start(second)]
    assert sorted(claims, key=len) == [{}, {topics.source: None}]
    if delivery == "exactly-once":
        assert topics.published() == []

    # The member without partitions keeps its place too, and is given the partition when the other leaves.
    owner, spare = (first, second) if claims[0] else (second, first)
    assert spare.poll(10, 0.1) == []
    owner.close()
    becomes_stale(spare)
    assert start(spare) == {topics.source: None}


def test_a_member_that_paused_too_long_joins_again(settings, topics, kafka_admin, keep):
    paused = settings(kafka={"session.timeout.ms": 1000, "max.poll.interval.ms": 1000})
    stream = keep(open_stream(paused))
    start(stream)
    eventually(lambda: not kafka_admin.describe_groups([paused.group])[paused.group]["members"])
    assert start(stream) == {topics.source: None}
    stream.publish([outgoing(topics.output, b"back")], {topics.source: Committed(0, "")})
    assert topics.published() == [b"back"]


def test_added_partitions_are_noticed(settings, topics, kafka_admin, keep):
    stream = keep(open_stream(settings(kafka={"metadata.max.age.ms": 300})))
    start(stream)
    kafka_admin.create_partitions({topics.input: 2})
    becomes_stale(stream)
    assert list(start(stream)) == [topics.source, Partition(topics.input, 1)]


@pytest.mark.parametrize("client", ["kafka-python"])
def test_a_join_for_added_partitions_may_outlast_a_poll(settings, topics, kafka_admin, keep, monkeypatch):
    stream, assign = keep(open_stream(settings(kafka={"metadata.max.age.ms": 300}))), RoundRobin.assign
    start(stream)
    delays = iter([0.5])

    def assign_slowly_once(*arguments):
        time.sleep(next(delays, 0))
        return assign(*arguments)

    monkeypatch.setattr(RoundRobin, "assign", staticmethod(assign_slowly_once))
    kafka_admin.create_partitions({topics.input: 2})
    becomes_stale(stream)
    assert list(start(stream)) == [topics.source, Partition(topics.input, 1)]
