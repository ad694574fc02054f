import json
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from itertools import islice, takewhile

import psutil
import pytest
import redis
from click.testing import CliRunner

from streambayes.cli import main
from streambayes.demo.samples import from_file
from streambayes.demo.tickets import tickets
from streambayes.settings import resolve
from tests.servers import wait_until


@pytest.fixture
def scratch(tmp_path):
    """The demo's temp folder."""
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@contextmanager
def demo(scratch, *arguments, **variables):
    command = [sys.executable, "-m", "streambayes", "demo", *arguments]
    environment = os.environ | {"TMPDIR": str(scratch), "COLUMNS": "80"} | variables
    with subprocess.Popen(command, cwd=scratch.parent, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    return "".join(takewhile(lambda line: text not in line, process.stdout))


def assert_nothing_is_left(children, scratch):
    assert children
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert list(scratch.iterdir()) == []


def test_the_demo_tells_its_story_on_its_own_servers_and_cleans_up(scratch):
    with socket.create_server(("127.0.0.1", 0)) as users_server:
        address = f"127.0.0.1:{users_server.getsockname()[1]}"
        (scratch.parent / "streambayes.toml").write_text(f'bootstrap_servers = "{address}"\nlabel_field = "queue"\n')
        with demo(scratch, STREAMBAYES_REDIS_URL=f"redis://{address}", STREAMBAYES_MODEL="real") as process:
            read_until(process, "generated support tickets")
            children = psutil.Process(process.pid).children()
            shown = process.stdout.read()
            assert process.wait() == 0
        assert select.select([users_server], [], [], 0)[0] == []

    assert float(re.search(r"Accuracy ([\d.]+)%", shown)[1]) > 85
    assert re.search(r"Where is my parcel\? +shipping", shown)
    billing = sum(ticket["label"] == "billing" for ticket in islice(tickets(), 5000))
    assert re.search(rf"HGETALL 'streambayes:{{default}}:classes'\s+billing +{billing:,}", shown)
    assert_nothing_is_left(children, scratch)


def test_keep_serves_the_users_file_until_sigterm(scratch):
    lines = [f'"{ticket["text"]}",{ticket["label"]}' for ticket in islice(tickets(), 60)]
    (scratch.parent / "own.csv").write_text("\n".join(["body,queue", *lines]))
    with demo(scratch, "own.csv", "--label-field", "queue", "--keep") as process:
        shown = read_until(process, "Ctrl-C")
        assert "6 events held back" in shown
        assert urllib.request.urlopen(re.search(r"http://127\.0\.0\.1:\d+", shown)[0]).status == 200
        variables = dict(re.findall(r"export (\w+)=(.*)", shown))
        suggestion = shlex.split(re.search(r"streambayes (explain .*)", shown)[1])
        assert json.loads(CliRunner().invoke(main, [*suggestion, "--json"], env=variables).stdout)["values"]
        with redis.from_url(variables["STREAMBAYES_REDIS_URL"]) as client:
            wait_until(lambda: int(client.hget("streambayes:{default}:totals", "predictions")) > 70)
            assert sum(map(int, client.hvals("streambayes:{default}:classes"))) == 54
        children = psutil.Process(process.pid).children()

        process.terminate()

        assert process.wait() == 0
    assert_nothing_is_left(children, scratch)


def test_ctrl_c_while_it_starts_leaves_nothing(scratch):
    with demo(scratch) as process:
        wait_until(lambda: list(scratch.glob("streambayes-kafka-*/0/output.log")))
        children = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert_nothing_is_left(children, scratch)


def test_a_file_without_labels_is_refused_before_any_server_starts(scratch, capfd):
    (scratch.parent / "own.csv").write_text("body,queue\nhello there,sales\n")
    with demo(scratch, "own.csv") as process:
        assert "Starting" not in process.stdout.read()
        assert process.wait() == 1
    assert "name one of body, queue with --label-field" in capfd.readouterr().err


def test_held_back_events_lose_their_labels_and_are_not_learned(tmp_path):
    path, refused = tmp_path / "own.jsonl", []
    path.write_text("".join(json.dumps({"data": {"n": n, "label": f"c{n}"}}) + "\n" for n in range(8)) + "oops\n")
    settings = resolve({"fields": {"root": "data"}})
    sample = from_file(str(path), settings, tmp_path / "spool", lambda line, _: refused.append(line))

    learned = [json.loads(each)["data"]["n"] for each in sample.events]
    held = [int(answer[1:]) for answer in sample.answers]
    assert (sample.size, sorted(learned + held), refused) == (6, list(range(8)), [9])
    assert [json.loads(each) for each in sample.questions] == [{"data": {"n": n}} for n in held]
