import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
import redis
from kafka import KafkaAdminClient

from tests.servers import wait_until


@pytest.fixture
def services(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "streambayes", "services"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process
        process.kill()


def test_services_serves_on_loopback_until_sigterm_and_leaves_nothing(services, tmp_path):
    printed = dict(services.stdout.readline().strip().split("=") for _ in range(2))
    assert redis.from_url(printed["STREAMBAYES_REDIS_URL"]).ping()
    with closing(KafkaAdminClient(bootstrap_servers=printed["STREAMBAYES_BOOTSTRAP_SERVERS"])) as admin:
        assert admin.list_topics() == []
    children = psutil.Process(services.pid).children()
    sockets = [socket for child in children for socket in child.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

    services.terminate()

    assert services.wait() == 0
    assert not any(child.is_running() for child in children)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_services_starts_leaves_nothing(stop_signal, services, tmp_path):
    wait_until(lambda: list(tmp_path.glob("streambayes-kafka-*/0/output.log")))

    services.send_signal(stop_signal)

    assert services.wait() == 0
    assert list(tmp_path.iterdir()) == []
