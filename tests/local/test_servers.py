"""The special servers that other tests rely on really are secured, replicated or clustered."""

from contextlib import closing

import pytest
import redis
from kafka import KafkaAdminClient
from kafka.errors import TopicAuthorizationFailedError

from streambayes.local import LocalRedis
from tests import servers
from tests.servers import command


def test_secured_kafka_lets_a_user_do_only_what_was_allowed():
    with servers.secured_kafka(acls=True) as kafka:
        kafka.allow("worker", "topic", "allowed", "create")
        admin = KafkaAdminClient(
            bootstrap_servers=kafka.bootstrap_servers,
            security_protocol="SASL_SSL",
            ssl_cafile=kafka.certificates.ca_file,
            sasl_mechanism=servers.SCRAM,
            sasl_plain_username="worker",
            sasl_plain_password=servers.password_of("worker"),
        )
        with closing(admin):
            admin.create_topics(["allowed"])
            with pytest.raises(TopicAuthorizationFailedError):
                admin.create_topics(["other"])


def test_secured_redis_holds_a_user_to_its_rules():
    with servers.secured_redis(reader="~* +@read") as server:
        redis.from_url(server.url()).set("key", "value")
        reader = redis.from_url(server.url("reader"))
        assert reader.get("key") == b"value"
        with pytest.raises(redis.exceptions.NoPermissionError):
            reader.set("key", "other")


def test_sentinel_swaps_the_nodes_at_each_failover():
    with servers.redis_sentinel() as group:
        for successor in reversed(group.nodes):
            group.fail_over()
            assert group.primary is successor
            assert command(successor, "ROLE")[0] == "master"


def test_cluster_spreads_keys_over_its_nodes():
    with servers.redis_cluster() as nodes, redis.RedisCluster.from_url(nodes[0].url) as cluster:
        for key in "abc":  # slots 15495, 3300 and 7365
            cluster.set(key, 1)
        assert [command(node, "KEYS", "*") for node in nodes] == [["b"], ["c"], ["a"]]


def test_valkey_is_valkey():
    with LocalRedis(program="valkey-server") as server:
        assert command(server, "INFO")["server_name"] == "valkey"
