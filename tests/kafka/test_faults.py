"""Absent and broken brokers. A test that starts a broker of its own tries both clients on it at once."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from msgspec.structs import replace

from streambayes.errors import KafkaUnavailable, Stale
from streambayes.kafka import open_cluster, open_reader, open_sender, open_stream
from streambayes.kafka.protocol import Committed, Partition
from streambayes.local import LocalKafka
from streambayes.local.ports import HOST, free_port
from streambayes.settings import resolve
from tests.kafka.topics import (
    CLIENTS,
    QUICK,
    column,
    eventually,
    outgoing,
    read,
    read_to,
    start,
    start_again,
    write,
)

IMPATIENT = {"transaction.timeout.ms": 1500, "session.timeout.ms": 2000, "socket.connection.setup.timeout.ms": 1000}


def impatient(servers, client, **given):
    names = {"model": client, "input_topic": [f"{client}.in"], "output_topic": f"{client}.out", "kafka_client": client}
    return resolve({"bootstrap_servers": servers, "kafka": QUICK | IMPATIENT, **names, **given})


def with_topics(settings):
    with closing(open_cluster(replace(settings, kafka={}))) as cluster:
        cluster.create_topic(settings.input_topic[0], 1)
        cluster.create_topic(settings.output_topic, 1)
    return settings


def on_both(scenario):
    with ThreadPoolExecutor() as pool:
        list(pool.map(scenario, CLIENTS))


def test_without_a_broker_calls_fail_and_leave_no_thread(client):
    before = set(threading.enumerate())
    address = f"{HOST}:{free_port()}"
    settings = impatient(address, client)
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(open_stream(settings).claim),
            pool.submit(open_cluster(settings).extents, ["events"]),
            pool.submit(open_sender(settings).send, outgoing("events", b"a")),
            pool.submit(open_reader(settings, {Partition("events", 0): 0}).poll, 1, 1),
        ]
    for call in calls:
        with pytest.raises(KafkaUnavailable, match=f"{address} is unavailable"):
            call.result()
    eventually(lambda: set(threading.enumerate()) <= before)


def test_a_silent_bootstrap_server_does_not_hide_a_sound_one(settings, kafka, name):
    with socket.create_server((HOST, 0)) as silent:
        servers = f"{HOST}:{silent.getsockname()[1]},{kafka}"
        for _ in range(4):  # the first server to try is drawn at random
            with closing(open_cluster(settings(bootstrap_servers=servers))) as cluster:
                assert cluster.extents([name]) == {}


def test_a_missing_input_topic_is_named_and_waited_for(settings, name, create_topic, keep):
    stream = keep(open_stream(settings()))
    with pytest.raises(KafkaUnavailable, match=f"{name}.in does not exist"):
        stream.claim()
    source = Partition(create_topic(f"{name}.in"), 0)
    assert start(stream) == {source: None}


def test_work_goes_on_exactly_after_the_coordinator_is_frozen_or_killed():
    def scenario(client):
        settings = with_topics(impatient(broker.bootstrap_servers, client))
        source = Partition(settings.input_topic[0], 0)
        write(settings.bootstrap_servers, source.topic, [b"0", b"1", b"2"])
        with closing(open_stream(settings)) as stream:

            def copy_one():
                batch = eventually(lambda: stream.poll(1, 1) or None)
                return [outgoing(settings.output_topic, *batch[0].values)], {
                    source: Committed(batch[0].next_offset, "")
                }

            def finish(wanted):
                try:
                    committed = start_again(stream)[source]
                    for _ in range(committed.offset if committed else 0, wanted):
                        stream.publish(*copy_one())
                except (KafkaUnavailable, Stale):
                    return False
                return True

            for wanted in (1, 2):
                start_again(stream)
                batch = copy_one()
                step.wait()  # the broker breaks
                with pytest.raises(KafkaUnavailable):
                    stream.publish(*batch)
                step.wait()  # it is mended
                eventually(partial(finish, wanted), 60)
        assert [message.value() for message in read(settings.bootstrap_servers, settings.output_topic)] == [b"0", b"1"]

    before = set(threading.enumerate())
    with LocalKafka() as broker:
        (node,) = broker.brokers
        script = iter([node.freeze, node.thaw, node.kill, node.start])
        step = threading.Barrier(len(CLIENTS), lambda: next(script)(), timeout=60)
        on_both(scenario)
    eventually(lambda: not any("network" in thread.name for thread in set(threading.enumerate()) - before))


def test_a_broker_without_transactions_is_named_and_serves_at_least_once():
    def scenario(client):
        settings = with_topics(impatient(broker.bootstrap_servers, client))
        patient = replace(settings, delivery="at-least-once", kafka=QUICK)
        with closing(open_stream(patient)) as stream:
            (source,) = start_again(stream)
            stream.publish([outgoing(settings.output_topic, b"a")], {source: Committed(0, "")})
        output = Partition(settings.output_topic, 0)
        with closing(open_reader(patient, {output: 0})) as reader:
            assert column(read_to(reader, {output: 1}), "values") == [b"a"]

        def names_the_cause():  # on a busy machine, an earlier step may be the first to time out
            with pytest.raises(KafkaUnavailable) as failure:
                start(stream)
            return "has no transactions" in str(failure.value)

        with closing(open_stream(settings)) as stream:
            eventually(names_the_cause)

    # One broker cannot make a transaction log with three replicas, which is Kafka's default.
    with LocalKafka(properties={"transaction.state.log.replication.factor": 3}) as broker:
        on_both(scenario)
