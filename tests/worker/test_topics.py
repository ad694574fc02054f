"""Topics and groups that are missing, or change under the worker."""

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition
from confluent_kafka.admin import NewPartitions

from streambayes.errors import Gap
from streambayes.local.ports import HOST, free_port
from tests.kafka.topics import CLIENTS, open_transaction
from tests.servers import wait_until
from tests.worker.job import asked, recount, step_until, tickets

on_both_clients = pytest.mark.parametrize("client", CLIENTS)


def delete_records(job, before):
    for future in job.admin.delete_records([TopicPartition(job.input, 0, before)]).values():
        future.result()


def delete_group(job):
    wait_until(
        lambda: job.admin.delete_consumer_groups([job.group])[job.group].result() or True, despite=KafkaException
    )


def recreate(job, create_topic):
    job.admin.delete_topics([job.input])[job.input].result()
    wait_until(lambda: job.input not in job.admin.list_topics(timeout=20).topics)
    create_topic(job.input)


def test_a_missing_broker_is_named_and_waited_for(job, caplog):
    address = f"{HOST}:{free_port()}"
    worker = job.start(bootstrap_servers=address, kafka={"socket.connection.setup.timeout.ms": 1000})
    assert not worker.step()
    assert f"Kafka at {address} is unavailable" in worker.vitals.waiting_for
    assert worker.vitals.waiting_for in caplog.text


@on_both_clients
def test_missing_input_topics_are_named_and_read_once_they_come(job, create_topic, caplog):
    first, second = topics = [f"{job.model}.first", f"{job.model}.second"]
    worker = job.start(input_topic=topics)
    step_until(lambda: f"there is no input topic {first}, {second} yet" in caplog.text, worker)
    events = job.send(tickets(9), create_topic(first))
    job.catch_up(worker, topics=[first])
    assert f"there is no topic {second} yet" in caplog.text
    events += job.send(tickets(9, first=9), create_topic(second))
    job.catch_up(worker, topics=topics)
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


@on_both_clients
def test_added_partitions_are_read_from_their_start(job):
    worker, events = job.start(), job.send(tickets(9))
    job.catch_up(worker)
    job.admin.create_partitions([NewPartitions(job.input, 2)])[job.input].result()
    wait_until(lambda: len(job.ends(job.input)) == 2, despite=KafkaException)
    wait_until(lambda: len(job.producer.list_topics(job.input, 20).topics[job.input].partitions) == 2)
    events += job.send(tickets(9, first=9), partition=1)
    job.catch_up(worker)
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


@on_both_clients
def test_aborted_records_are_neither_learned_nor_classified(job):
    events = job.send(tickets(9))
    for _ in range(2):
        aborted = [b'{"plan": "a", "label": "aborted"}', b'{"id": -1, "plan": "a"}']
        open_transaction(job.servers, job.input, aborted).abort_transaction(20)
        job.run()
        events += job.send(tickets(9, first=len(events)))
    job.lose_the_model()
    job.run()
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


@on_both_clients
def test_a_topic_recreated_under_a_worker_stops_it_and_the_next(job, create_topic):
    worker = job.start()
    job.send(tickets(9))
    job.catch_up(worker)
    recreate(job, create_topic)
    job.send(tickets(30))
    with pytest.raises(Gap, match=f"{job.input} was deleted and created again"):
        step_until(lambda: False, worker)
    job.stop(worker)
    with pytest.raises(Gap, match="reset --keep-counts"):
        job.run()


def test_records_that_expired_unread_are_named(job):
    job.send(tickets(9))
    job.run()
    job.send(tickets(9, first=9))
    delete_records(job, before=15)
    with pytest.raises(Gap, match=f"lacks offsets 9 to 14 of {job.input}:0"):
        job.run()


def test_expired_records_matter_only_once_redis_loses_the_model(job):
    events = job.send(tickets(9))
    delete_records(job, before=3)
    job.run()
    delete_records(job, before=6)
    job.run()
    assert job.counts() == recount(events[3:])
    job.lose_the_model()
    with pytest.raises(Gap, match="lacks offsets 3 to 5"):
        job.run()


def test_a_compacted_topic_is_read_but_cannot_restore_a_lost_model(job, create_topic):
    eager = {"cleanup_policy": "compact", "segment_ms": 1, "min_cleanable_dirty_ratio": 0}
    given = {"input_topic": [topic := create_topic(f"{job.model}.compacted", **eager)]}
    first, superseded, *last = [each for each in tickets(8) if "label" in each]
    job.send([first], topic, key=b"first", timestamp=1)
    job.send([superseded], topic, key=b"twice", timestamp=1000)
    job.run(**given)
    for number, event in enumerate(last):  # each later timestamp closes a segment
        job.send([event], topic, key=b"%d" % number if number else b"twice", timestamp=2000 + 1000 * number)
    job.run(**given)
    wait_until(lambda: len(job.messages(topic)) == 1 + len(last))

    job.run(**given, model=f"{job.model}-new")
    assert job.counts(f"{job.model}-new") == recount([first, *last])
    job.lose_the_model()
    with pytest.raises(Gap, match="compaction has since removed 1 of the records"):
        job.run(**given)


@on_both_clients
def test_expired_group_offsets_repeat_nothing_and_are_put_back_at_once(job):
    events = job.send(tickets(9))
    job.run()
    delete_group(job)
    job.run()
    job.lose_the_model()
    events += job.send(tickets(9, first=9))
    job.run()
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


def test_a_rewound_group_publishes_again_without_learning_again(job):
    events = job.send(tickets(18))
    job.run()
    rewind = [ConsumerGroupTopicPartitions(job.group, [TopicPartition(job.input, 0, 9)])]
    [outcome] = job.admin.alter_consumer_group_offsets(rewind).values()
    assert outcome.result().topic_partitions[0].error is None
    events += job.send(tickets(9, first=18))
    job.run()
    assert job.counts() == recount(events)
    assert job.answered() == sorted(asked(events) + asked(events[9:18]))
