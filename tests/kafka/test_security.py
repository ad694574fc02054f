"""TLS, SCRAM and ACLs. WORKER_ACLS are the ones that docs/kafka.md lists."""

import logging
from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from msgspec.structs import replace

from streambayes.errors import StreambayesError
from streambayes.kafka import open_cluster, open_reader, open_sender, open_stream
from streambayes.kafka.protocol import Committed, Partition
from tests.kafka.topics import column, outgoing, read_to, start
from tests.servers import password_of, secured_kafka

WORKER_ACLS = {
    "input": ("topic", "{name}.in", "read"),
    "output": ("topic", "{name}.out", "write"),
    "group": ("group", "streambayes-{name}", "read"),
    "transactions": ("transactional_id", "streambayes-{name}-", "write"),
}


@pytest.fixture(scope="module")
def secured():
    with secured_kafka(acls=True) as server:
        yield server


@pytest.fixture
def bootstrap_servers(secured):
    return secured.bootstrap_servers


@pytest.fixture
def allow(secured, name):
    """Creates the topics. `allow("input", "group")` then grants those of the worker's ACLs."""
    with closing(KafkaAdminClient(bootstrap_servers=secured.local.bootstrap_servers)) as admin:
        admin.create_topics([f"{name}.in", f"{name}.out"], wait_for_metadata=True)

    def grant(*acls):
        for kind, resource, operation in map(WORKER_ACLS.get, acls):
            secured.allow("worker", kind, resource.format(name=name), operation, prefixed=resource.endswith("-"))

    return grant


def work_once(settings):
    """Sends an event as the super user, and has a worker's stream copy it."""
    source = Partition(settings.input_topic[0], 0)
    superuser = replace(
        settings, kafka=settings.kafka | {"sasl.username": "admin", "sasl.password": password_of("admin")}
    )
    with closing(open_sender(superuser)) as sender:
        sender.send(outgoing(source.topic, b"event"))
        sender.flush()
    with closing(open_stream(settings)) as stream:
        start(stream)
        values = column(read_to(stream, {source: 1}), "values")
        stream.publish([outgoing(settings.output_topic, *values)], {source: Committed(1, "")})


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_the_least_acls_are_enough_for_a_worker(secured, settings, allow, keep, delivery):
    allow("input", "output", "group", *["transactions"] * (delivery == "exactly-once"))
    worker = settings(kafka=secured.properties(), delivery=delivery)
    work_once(worker)
    cluster, source = keep(open_cluster(worker)), Partition(worker.input_topic[0], 0)
    assert cluster.committed(worker.group, [source]) == {source: Committed(1, "")}
    assert len(cluster.extents([source.topic, worker.output_topic])) == 2
    assert cluster.is_compacted(source.topic) is None
    assert cluster.largest_record(worker.output_topic) > 1_000_000
    cluster.create_topic(worker.output_topic, 1)  # it exists, so no permission is needed


@pytest.mark.parametrize(
    ("missing", "named"),
    [
        ("input", r"\.in: an ACL is missing.*Read on a topic"),
        ("output", r"\.out: an ACL is missing.*Write to write"),
        ("group", "an ACL is missing.*Read on the group"),
        ("transactions", "an ACL is missing.*Write on the transactional ids"),
    ],
)
def test_each_missing_acl_is_named(secured, settings, allow, missing, named):
    allow(*WORKER_ACLS.keys() - {missing})
    with pytest.raises(StreambayesError, match=named) as raised:
        work_once(settings(kafka=secured.properties()))
    assert raised.type is StreambayesError


def test_looking_at_a_group_names_its_missing_acl(secured, settings, allow, name, keep):
    allow("input")
    user = settings(kafka=secured.properties())
    with pytest.raises(StreambayesError, match=r"an ACL is missing.*Read on the group"):
        keep(open_cluster(user)).committed(user.group, [Partition(f"{name}.in", 0)])


def test_sending_and_tailing_need_only_their_topic(secured, settings, allow, name, keep):
    allow("output")
    secured.allow("worker", "topic", f"{name}.out", "read")
    user, partition = settings(kafka=secured.properties()), Partition(f"{name}.out", 0)
    reader, sender = keep(open_reader(user, {partition: 0})), keep(open_sender(user))
    assert reader.poll(10, 0.3) == []
    sender.send(outgoing(partition.topic, b"a"))
    sender.flush()
    assert column(read_to(reader, {partition: 1}), "values") == [b"a"]


def test_creating_a_topic_needs_its_own_acl(secured, settings, name, keep):
    secured.allow("worker", "topic", name, "write")
    cluster = keep(open_cluster(settings(kafka=secured.properties())))
    with pytest.raises(StreambayesError, match=r"an ACL is missing.*Create"):
        cluster.create_topic(name, 1)
    secured.allow("worker", "topic", name, "create")
    cluster.create_topic(name, 1)
    assert list(cluster.extents([name])) == [Partition(name, 0)]


@pytest.mark.parametrize("fault", ["password", "certificate", "mechanism"])
def test_a_failed_login_is_named_and_shows_no_password(secured, settings, name, keep, caplog, capfd, fault):
    wrong, named = {
        "password": ({"sasl.password": "hunter2"}, "refused the user name or password"),
        "certificate": ({"ssl.ca.location": secured.certificates.other_ca_file}, "certificate is not trusted"),
        "mechanism": ({"sasl.mechanism": "PLAIN"}, "does not offer this way to log in"),
    }[fault]
    caplog.set_level(logging.DEBUG)
    user = settings(kafka=secured.properties() | wrong)
    for attempt in (keep(open_stream(user)).claim, lambda: keep(open_cluster(user)).extents([name])):
        with pytest.raises(StreambayesError, match=named) as raised:
            attempt()
        assert raised.type is StreambayesError
        assert user.kafka["sasl.password"] not in f"{raised.value} {caplog.text}"
    assert capfd.readouterr().err == ""
