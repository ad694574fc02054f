import subprocess
import sys

import pytest

from streambayes.errors import SettingsError
from streambayes.kafka import open_cluster, open_stream
from streambayes.kafka.protocol import Committed
from tests.kafka.topics import outgoing, start


@pytest.mark.parametrize(
    ("properties", "named"),
    [
        ({"sesion.timeout.ms": 1}, "sesion.timeout.ms"),
        ({"session.timeout.ms": "soon"}, "session.timeout.ms"),
        ({"fetch.min.bytes": "few"}, "fetch.min.bytes"),
        ({"client.id": ["a"]}, "client.id"),
        ({"enable.auto.commit": True}, "enable.auto.commit"),
        ({"enable_auto_commit": True}, "enable_auto_commit"),
        ({"isolation": {"level": "read_uncommitted"}}, "isolation.level"),
        ({"topic.request.required.acks": 0}, "acks"),
        ({"group.id": "mine"}, "group.id"),
        ({"value.deserializer": "json"}, "value.deserializer"),
        ({"security.protocol": "TLS"}, "security.protocol"),
        ({"security.protocol": "SSL", "ssl.ca.location": "no-such-file.pem"}, "ssl.ca.location"),
        ({"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"}, "sasl.username"),
    ],
)
def test_a_bad_property_is_named_on_opening(settings, properties, named):
    with pytest.raises(SettingsError, match=named):
        open_cluster(settings(kafka=properties))


def test_properties_reach_the_clients_that_they_apply_to(settings, topics, kafka_admin, keep):
    properties = {"client": {"id": "tuned"}, "check.crcs": False, "compression.type": "zstd", "linger.ms": "5"}
    tuned = settings(kafka=properties | {"acks": "all", "security.protocol": "plaintext"})
    stream = keep(open_stream(tuned))
    start(stream)
    stream.publish([outgoing(topics.output, bytes(100_000))], {topics.source: Committed(0, "")})
    (member,) = kafka_admin.describe_groups([tuned.group])[tuned.group]["members"]
    assert member["client_id"] == "tuned"
    assert topics.published() == [bytes(100_000)]


@pytest.mark.parametrize("timeout", [{"session.timeout.ms": 500}, {"transaction.timeout.ms": 10_000_000}])
def test_a_timeout_that_the_broker_refuses_is_a_settings_error(settings, topics, keep, timeout):
    with pytest.raises(SettingsError, match="does not allow this timeout"):
        start(keep(open_stream(settings(kafka=timeout))))


def test_a_missing_confluent_kafka_is_named_with_its_extra():
    program = """
import sys
sys.modules["confluent_kafka"] = None
from streambayes.kafka import open_cluster
from streambayes.settings import Settings
assert "kafka" not in sys.modules
open_cluster(Settings(kafka_client="confluent-kafka"))
"""
    stderr = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert (
        'SettingsError: confluent-kafka is not installed: in a clone of streambayes, run pip install ".[confluent]"'
        in stderr
    )
