"""What a URL means, and how its faults are named."""

from contextlib import closing

import pytest

from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError
from streambayes.local import LocalRedis
from streambayes.store import Reader
from streambayes.store.url import address_of, parse
from tests.operations.workers import streambayes
from tests.servers import command, secured_redis


@pytest.fixture(scope="module")
def secured():
    with secured_redis(nobody="") as server:
        yield server


def failure(url, model="default"):
    with closing(Reader(url, model)) as reader, pytest.raises(StreambayesError) as raised:
        reader.hash("meta")
    return raised.value


@pytest.mark.parametrize(
    "url",
    [
        "redis://:1234/secret@host",
        "redis://me:1234#secret@host",
        "redis://me:1234?secret@host",
        "redis://me:secret",
        "redis://host?password=a@secret",
        "redis://host?password=a&secret=b",
        "redis://host/secret",
        "redis://:secret@one,two",
        "redis://:secret@host?retry_on_timeout=true",
        "redis://:secret@host?ssl_ca_certs=ca.pem",
        "redis+sentinel://:secret@host",
        "redis+cluster://:secret@host/3",
        "me:secret@host:6379",
    ],
)
def test_a_url_that_could_be_misread_is_refused_without_being_repeated(url):
    with pytest.raises(SettingsError, match="redis_url") as raised:
        address_of(url)
    assert "secret" not in str(raised.value)
    assert "1234" not in str(raised.value)


def test_several_hosts_are_read_with_their_default_ports():
    url = parse("rediss+sentinel://me:secret@one,[::1]:7/my%20service/2?sentinel_password=secret")
    assert (url.nodes, url.service) == ([("one", 26379), ("::1", 7)], "my service")
    assert url.address == "one,[::1]:7/my%20service/2"


def test_a_socket_a_database_and_an_encoded_password_are_used(tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "redis"
    with LocalRedis("--unixsocket", str(path), "--user", "me", "on", ">a@/?#", "~*", "+@all") as redis:
        command(redis, "HSET", "streambayes:{default}:meta", "format", "1")
        command(redis, "SWAPDB", 0, 3)
        for url in f"unix://me:a%40%2F%3F%23@{path}?db=3", f"redis://me:a%40%2F%3F%23@127.0.0.1:{redis.port}/3":
            with closing(Reader(url, "default")) as reader:
                assert reader.hash("meta") == {"format": "1"}
                assert reader.client.acl_whoami() == "me"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("admin-password", "wrong-password", "refused the user name or password"),
        ("admin:admin-password@", "", "refused the user name or password"),
        ("ca.pem", "other-ca.pem", "its certificate is not trusted"),
        ("127.0.0.1", "localhost", "Hostname mismatch"),
        ("ca.pem", "missing.pem", "cannot load a certificate"),
        ("admin:admin", "nobody:nobody", "denied permission.*hscan"),
    ],
)
def test_a_fault_that_waiting_cannot_mend_is_named(secured, old, new, message):
    error = failure(secured.url().replace(old, new))
    assert not isinstance(error, RedisUnavailable)
    with pytest.raises(StreambayesError, match=message):
        raise error
    assert "-password" not in str(error)


def test_a_models_name_is_not_mistaken_for_a_passing_fault(secured):
    secured_url = secured.url()
    with closing(Reader(secured_url, "default")) as admin:
        admin.client.execute_command("ACL", "SETUSER", "keyless", "on", ">keyless-password", "+@all")
    assert not isinstance(failure(secured.url("keyless"), "ROOM BUSY LOADING"), RedisUnavailable)


def test_tls_on_only_one_side_is_hinted_at(secured):
    assert "TLS: rediss://" in str(failure(f"redis://127.0.0.1:{secured.local.port}"))
    with LocalRedis() as plain:
        assert "no TLS: redis://" in str(
            failure(plain.url.replace("redis:", "rediss:") + "?socket_timeout=0.3&socket_connect_timeout=1")
        )


def test_a_client_certificate_is_asked_for_and_used():
    with secured_redis() as server, closing(Reader(server.url(), "default")) as admin:
        files = server.certificates
        admin.client.config_set("tls-ca-cert-file", files.ca_file, "tls-auth-clients", "yes")
        assert "client certificate" in str(failure(server.url()))
        with closing(Reader(f"{server.url()}&ssl_certfile={files.server_file}", "default")) as reader:
            assert reader.hash("meta") == {}


def test_a_worker_with_a_wrong_password_stops_and_does_not_log_it(given, secured):
    url = secured.url().replace("admin-password", "hunter2")
    result = streambayes("run", **given | {"redis_url": url, "log_format": "json", "metrics_address": "0"})
    assert result.returncode == 1
    assert "refused the user name or password" in result.stderr.splitlines()[-1]
    assert "hunter2" not in result.stdout + result.stderr
