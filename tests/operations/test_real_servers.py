"""A whole worker on servers as production has them."""

import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from kafka import KafkaAdminClient

from streambayes.cli import main
from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError
from streambayes.local import LocalRedis
from streambayes.local.ports import free_port
from streambayes.store import Reader
from streambayes.store.keys import prefix_of
from tests.operations.workers import LESSONS, QUESTION, flags, send, stored, streambayes, work_until_idle, working
from tests.servers import certificates, command, redis_cluster, redis_sentinel, secured_kafka, secured_redis, wait_until


def teach(given, until, rounds):
    """Returns once Redis has exactly this many rounds of the lessons, of which this call sends the last."""
    send(given, LESSONS)
    until(
        lambda: stored(given, "offsets") == {f"{given['input_topic'][0]}:0": str(3 * rounds)}, despite=RedisUnavailable
    )
    assert stored(given, "classes") == {"billing": 2 * rounds, "tech": rounds}
    assert stored(given, "class:billing")["text=refund"] == 2 * rounds


def test_kafka_with_tls_and_scram_and_redis_with_tls_and_a_password(name):
    with secured_kafka() as kafka, secured_redis() as redis:
        with closing(KafkaAdminClient(bootstrap_servers=kafka.local.bootstrap_servers)) as admin:
            admin.create_topics([name], wait_for_metadata=True)
        given = {"bootstrap_servers": kafka.bootstrap_servers, "kafka": kafka.properties(), "redis_url": redis.url()}
        given |= {"model": name, "input_topic": [name]}
        send(given, [*LESSONS, QUESTION])
        run = streambayes("run", "--until-idle", **given)
        assert run.returncode == 0, run.stderr
        tail = CliRunner().invoke(main, ["tail", "--from-beginning", "--until-idle", *flags(given)])
        assert stored(given, "classes") == {"billing": 2, "tech": 1}
    # 2/3 * 3/9 against 1/3 * 1/7
    assert [json.loads(line)["confidence"] for line in tail.stdout.splitlines()] == [pytest.approx(14 / 17, abs=1e-6)]
    assert "-password" not in run.stdout + run.stderr + tail.stderr


def test_valkey_serves_and_its_eviction_policy_is_refused(given):
    with LocalRedis(program="valkey-server") as valkey:
        given |= {"redis_url": valkey.url}
        with working(given) as until:
            teach(given, until, 1)
        command(valkey, "CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
        with pytest.raises(StreambayesError, match="allkeys-lfu"):
            work_until_idle(given)


def test_sentinel_is_followed_through_a_failover_that_loses_writes(given, dead_address):
    with redis_sentinel() as group:
        given |= {"redis_url": f"redis+sentinel://{dead_address},127.0.0.1:{group.sentinel.port}/main/0"}
        primary, replica = group.primary, group.replica
        with working(given) as until:
            teach(given, until, 1)
            classes = "HGET", prefix_of(given["model"]) + "classes", "tech"
            wait_until(lambda: command(replica, *classes) == "1")
            command(replica, "CONFIG", "SET", "masterauth", "cut off")  # so that it misses the second round
            command(primary, "CLIENT", "KILL", "TYPE", "replica")
            teach(given, until, 2)
            assert command(replica, *classes) == "1"
            primary.kill()
            teach(given, until, 3)
            assert command(replica, *classes) == "3"


def test_a_wrong_sentinel_password_or_service_is_named():
    with LocalRedis("--requirepass", "inner") as redis, LocalRedis("--sentinel") as sentinel:
        command(sentinel, "SENTINEL", "MONITOR", "main", "127.0.0.1", redis.port, 1)
        command(sentinel, "SENTINEL", "SET", "main", "auth-pass", "inner")
        command(sentinel, "ACL", "SETUSER", "default", "resetpass", ">outer", "-@all", "+sentinel|masters")
        url = f"redis+sentinel://:inner@127.0.0.1:{sentinel.port}/main?sentinel_password=outer"
        assert stored({"redis_url": url, "model": "default"}, "meta") == {}
        for old, message in ("outer", "Sentinel refused"), ("inner", "refused the user name"), ("main", "only.*main"):
            with pytest.raises(StreambayesError, match=message) as raised:
                stored({"redis_url": url.replace(old, "wrong"), "model": "default"}, "meta")
            assert not isinstance(raised.value, RedisUnavailable)


def test_a_cluster_is_followed_when_the_models_slot_moves(given, dead_address):
    with redis_cluster(shards=2) as nodes:
        slot = command(nodes[0], "CLUSTER", "KEYSLOT", prefix_of(given["model"]))
        source, target = nodes if slot < 8192 else reversed(nodes)
        with pytest.raises(SettingsError, match=r"is a cluster; start redis_url with redis\+cluster"):
            stored(given | {"redis_url": target.url}, "meta")

        given |= {"redis_url": f"redis+cluster://{dead_address},127.0.0.1:{target.port}"}
        source_id, target_id = (command(node, "CLUSTER", "MYID") for node in (source, target))
        with working(given) as until:
            teach(given, until, 1)
            command(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
            command(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
            send(given, LESSONS)
            while keys := command(source, "CLUSTER", "GETKEYSINSLOT", slot, 1):
                command(source, "MIGRATE", "127.0.0.1", target.port, keys[0], 0, 10000)
            for node in target, source:
                command(node, "CLUSTER", "SETSLOT", slot, "NODE", target_id)
            teach(given, until, 3)
        assert command(source, "DBSIZE") == 0
        with closing(Reader(given["redis_url"], "other")) as reader:
            assert reader.models() == [given["model"]]

        command(target, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        with pytest.raises(StreambayesError, match="allkeys-lru"):
            work_until_idle(given)


def test_a_single_server_given_as_a_cluster_is_named():
    with LocalRedis() as redis, pytest.raises(SettingsError, match="is not a cluster"):
        stored({"redis_url": redis.url.replace("redis:", "redis+cluster:"), "model": "default"}, "meta")


def test_sentinel_and_cluster_take_tls_and_check_the_certificate():
    def with_tls(*arguments):
        port = free_port()
        keys = "--tls-cert-file", files.server_file, "--tls-key-file", files.server_file
        tls = "--tls-port", str(port), "--tls-auth-clients", "no", "--tls-ca-cert-file", files.ca_file, *keys
        return LocalRedis(*arguments, *tls, "--tls-replication", "yes"), port

    with certificates() as files:
        node, node_port = with_tls(
            "--cluster-enabled", "yes", "--cluster-port", str(free_port()), "--tls-cluster", "yes"
        )
        (primary, primary_port), (sentinel, sentinel_port) = with_tls(), with_tls("--sentinel")
        with node, primary, sentinel:
            command(node, "CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            command(sentinel, "SENTINEL", "MONITOR", "main", "127.0.0.1", primary_port, 1)
            wait_until(lambda: "cluster_state:ok" in command(node, "CLUSTER", "INFO"))
            for server, url in (
                (node, f"rediss+cluster://127.0.0.1:{node_port}"),
                (primary, f"rediss+sentinel://127.0.0.1:{sentinel_port}/main"),
            ):
                command(server, "HSET", prefix_of("m") + "classes", "a", 1)
                assert stored({"redis_url": f"{url}?ssl_ca_certs={files.ca_file}", "model": "m"}, "classes") == {"a": 1}
                with pytest.raises(StreambayesError, match="its certificate is not trusted"):
                    stored({"redis_url": f"{url}?ssl_ca_certs={files.other_ca_file}", "model": "m"}, "classes")
