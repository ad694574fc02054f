import subprocess
import sys

import psutil
import pytest
import redis

from streambayes.errors import StreambayesError
from streambayes.local import LocalRedis
from tests.servers import command, wait_until


def test_a_killed_server_starts_again_with_its_port_and_data():
    with LocalRedis() as server:
        command(server, "SET", "key", "value")
        command(server, "SAVE")
        server.kill()
        with pytest.raises(redis.ConnectionError):
            command(server, "PING")
        server.start()
        assert command(server, "GET", "key") == "value"


def test_a_stopped_server_shuts_down_in_good_order():
    with LocalRedis("--save", "3600", "1") as server:
        command(server, "SET", "key", "value")
        server.stop()
        assert (server.folder / "dump.rdb").exists()


def test_a_frozen_server_answers_only_after_it_thaws():
    with LocalRedis() as server:
        server.freeze()
        with pytest.raises(redis.TimeoutError):
            redis.from_url(server.url, socket_timeout=0.2).ping()
        server.thaw()
        assert command(server, "PING")


def test_a_failed_start_names_the_cause_and_leaves_no_folder():
    server = LocalRedis("--no-such-option", "1")
    with pytest.raises(StreambayesError, match=r"(?s)stopped while starting.*no-such-option"), server:
        pass
    assert not server.folder.exists()


@pytest.mark.parametrize("state", ["pass", "server.freeze()"], ids=["running", "frozen"])
def test_a_server_ends_when_its_parent_is_killed(state, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = f"from streambayes.local import LocalRedis\nwith LocalRedis() as server: {state}; input('ready\\n')"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ready\n"
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert children
    wait_until(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE  # a container may have no init to reap it
    except psutil.NoSuchProcess:
        return True
