from concurrent.futures import ThreadPoolExecutor, wait

import confluent_kafka
from kafka import TopicPartition

from streambayes.kafka import open_cluster
from streambayes.kafka.protocol import Committed, Extent, Partition
from tests.kafka.topics import open_transaction


def test_extents_end_where_a_transaction_is_open(settings, topics, kafka_admin, keep):
    topics.write(b"deleted", b"a", b"b")
    kafka_admin.delete_records({TopicPartition(*topics.source): 1})
    writer = open_transaction(topics.servers, topics.input, [b"pending"])
    topic_id = str(kafka_admin.describe_topics([topics.input])[0]["topic_id"])
    extents = keep(open_cluster(settings())).extents([topics.input, f"{topics.input}.absent"])
    writer.abort_transaction()
    assert extents == {topics.source: Extent(1, 3, topic_id)}


def test_committed_offsets_wait_for_a_pending_transaction(settings, topics, name, keep):
    cluster = keep(open_cluster(settings()))
    partitions = [topics.source, Partition(topics.output, 0), Partition(f"{name}.absent", 0)]
    assert cluster.committed(name, partitions) == {}
    writer = open_transaction(topics.servers, topics.output, [b"a"])
    with confluent_kafka.Consumer({"bootstrap.servers": topics.servers, "group.id": name}) as consumer:
        offsets = [confluent_kafka.TopicPartition(*topics.source, 7, "note")]
        writer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(cluster.committed, name, partitions)
        assert not wait([asking], 0.3).done
        writer.commit_transaction()
        assert asking.result() == {topics.source: Committed(7, "note")}


def test_the_offset_sent_last_stands_whichever_transaction_ends_last(settings, topics, name, keep):
    """On confluent-kafka a worker's two producers take turns, and their markers may overtake each other."""
    writers = [open_transaction(topics.servers, topic, [b"a"]) for topic in (topics.input, topics.output)]
    with confluent_kafka.Consumer({"bootstrap.servers": topics.servers, "group.id": name}) as consumer:
        for offset, writer in enumerate(writers, 1):
            offsets = [confluent_kafka.TopicPartition(*topics.source, offset, "note")]
            writer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
    for writer in reversed(writers):
        writer.commit_transaction()
    assert keep(open_cluster(settings())).committed(name, [topics.source]) == {topics.source: Committed(2, "note")}


def test_a_topic_is_created_once(settings, name, keep):
    cluster = keep(open_cluster(settings()))
    assert cluster.extents([name]) == {}
    cluster.create_topic(name, 2)
    assert list(cluster.extents([name])) == [Partition(name, 0), Partition(name, 1)]
    cluster.create_topic(name, 5)
    assert len(cluster.extents([name])) == 2


def test_compaction_is_read_from_the_topic(settings, name, create_topic, keep):
    cluster = keep(open_cluster(settings()))
    assert cluster.is_compacted(create_topic(name, cleanup_policy="compact,delete")) is True
    assert cluster.is_compacted(create_topic(f"{name}.plain")) is False


def test_the_largest_record_suits_the_producer_too(settings, topics, keep):
    assert 1_000_000 < keep(open_cluster(settings())).largest_record(topics.output) < 1_048_588
    modest = keep(open_cluster(settings(kafka={"max.request.size": 50_000})))
    assert 45_000 < modest.largest_record(topics.output) < 50_000
