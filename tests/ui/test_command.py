import signal
import socket
import subprocess

import pytest
from click.testing import CliRunner

from streambayes.cli import main
from streambayes.local import LocalRedis
from streambayes.ui.server import allowed_hosts
from tests.ui.stage import THREE_TICKETS, Teacher, running_ui

READS = ("+hscan", "+hmget", "+xrange", "+exists", "+scan")
READ_ONLY = ("--user", "viewer", "on", ">hunter2", "%R~streambayes:*", *READS)


def test_a_read_only_user_sees_the_model_through_an_outage_and_nothing_private_is_told():
    with LocalRedis(*READ_ONLY) as redis:
        url = redis.url.replace("//", "//viewer:hunter2@")
        with running_ui(url, stderr=subprocess.PIPE) as ui:
            ui.wait_for(lambda overview: overview["status"] == "no_model")
            assert ui.request("/")[0] == 200
            assert ui.request("/api/classify", b"{}")[0] == 503

            Teacher(redis.url, "default").teach(THREE_TICKETS)
            ui.wait_for_labels(3)
            ui.ask("search?q=private")
            ui.request("/api/classify", b'{"private')

            redis.kill()
            message = ui.wait_for(lambda overview: overview["status"] == "unavailable")["message"]
            assert ui.request("/")[0] == 200
            assert ui.ask("classify", {"text": "private refund"})["prediction"]["label"] == "billing"

            redis.start()
            Teacher(redis.url, "default").teach(THREE_TICKETS * 2)
            ui.wait_for_labels(6)

            ui.process.send_signal(signal.SIGTERM)
            told = message + ui.process.communicate()[1]
            assert ui.process.returncode == 0
    assert f"Redis at 127.0.0.1:{redis.port}" in message
    assert not [word for word in ("hunter2", "private", "Traceback") if word in told]


def test_it_listens_on_loopback_by_default(ui):
    assert ui.url.startswith("http://127.0.0.1:")


@pytest.fixture
def failure(redis_url, monkeypatch):
    monkeypatch.setattr("streambayes.cli.logs.set_up_logging", lambda log_format: None)

    def failure(*arguments):
        result = CliRunner().invoke(main, ["ui", "--redis-url", redis_url, "--port", "0", *arguments])
        return result.exit_code, result.stderr

    return failure


def test_a_port_in_use_is_named(failure):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, message = failure("--port", str(port))
    assert status == 1
    assert f"127.0.0.1:{port}: Address already in use; try another --port" in message


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--host", ""], "--host is empty"),
        (["--allow-host", "*"], "plain host name"),
        (["--redis-url", "nonsense"], "redis_url is not of the form"),
    ],
)
def test_wrong_usage_is_refused(failure, arguments, reason):
    status, message = failure(*arguments)
    assert status == 2
    assert reason in message


def test_beyond_loopback_names_are_checked_once_one_is_given():
    assert allowed_hosts("0.0.0.0", "127.0.0.1", []) == ["*"]
    assert set(allowed_hosts("0.0.0.0", "127.0.0.1", ["ui"])) == {"ui", "localhost", "127.0.0.1", "[::1]"}
