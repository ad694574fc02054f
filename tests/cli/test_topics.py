"""send, tail and resend, on a real broker."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest
from click.testing import CliRunner
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from streambayes.cli import main
from streambayes.cli.topics import resending
from streambayes.cli.topics.sending import Pace

on_both_clients = pytest.mark.parametrize("client", ["kafka-python", "confluent-kafka"])


@pytest.fixture
def client():
    return "kafka-python"


@pytest.fixture
def flags(kafka, name, client):
    topics = ["--input-topic", name, "--output-topic", f"{name}-out"]
    return ["--bootstrap-servers", kafka, "--kafka-client", client, "--model", name, *topics]


@pytest.fixture
def run(flags):
    def invoke(command, *arguments, stdin=None):
        return CliRunner().invoke(main, [command, *flags, *arguments], input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="module")
def put(kafka):
    with closing(KafkaProducer(bootstrap_servers=kafka)) as producer:
        yield lambda topic, value, **more: producer.send(topic, value, **more).get(10)


@pytest.fixture(scope="module")
def held_by(kafka):
    def read(topic):
        partition, records = TopicPartition(topic, 0), []
        consumer.assign([partition])
        consumer.seek(partition, 0)
        end = consumer.end_offsets([partition])[partition]
        while consumer.position(partition) < end:
            records += consumer.poll(100).get(partition, [])
        return [(record.key, record.value, list(record.headers)) for record in records]

    with closing(
        KafkaConsumer(bootstrap_servers=kafka, isolation_level="read_committed", fetch_max_wait_ms=20)
    ) as consumer:
        yield read


@pytest.fixture
def put_letter(put, name, create_topic):
    create_topic(name)
    topic = create_topic(f"{name}-out.dead-letters")

    def put_one(value, key=None, headers=(), timestamp_ms=None, **own):
        own = {"source": f"{name}:0:7", "reason": "bad", "model": name} | own
        added = [(f"streambayes.{header}", text.encode()) for header, text in own.items()]
        put(topic, value, key=key, headers=[*headers, *added], timestamp_ms=timestamp_ms)

    return put_one


@contextmanager
def started(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "streambayes", *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@on_both_clients
def test_send_creates_the_topic_and_keeps_the_order(run, held_by, name, tmp_path):
    lines = [f'{{"n": {number}}}' for number in range(3000)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    result = run("send", str(tmp_path / "a.jsonl"))
    assert (result.exit_code, result.stderr) == (0, f"Sent 3,000 events to {name}.\n")
    assert [value.decode() for _, value, _ in held_by(name)] == lines


def test_send_keys_an_event_and_its_label_alike(run, held_by, name):
    labels = "--label-topic", f"{name}-labels", "--label-topic-id-field", "ref.id"
    run("send", "-", *labels, stdin='{"id": 7.0, "a": 1}\n{"id": "", "a": 1}')
    run("send", "-", "--labels", *labels, stdin='{"ref": {"id": "7"}, "label": "x"}')
    assert [key for key, _, _ in held_by(name)] == [b"7", None]
    assert [key for key, _, _ in held_by(f"{name}-labels")] == [b"7"]


def test_send_puts_the_id_where_the_worker_looks(run, held_by, name):
    run("send", "-", "--id-from", "header", "--fields-root", "data", stdin='{"data": {"id": "q"}}')
    assert held_by(name) == [(b"q", b'{"data": {"id": "q"}}', [("id", b"q")])]


def test_send_names_bad_lines_and_sends_the_rest(run, held_by, name, create_topic):
    create_topic(name, max_message_bytes=5000)
    result = run("send", "-", stdin=f'{{"a": NaN}}\nsecret\n[1]\n{{"a": "{"x" * 6000}"}}\n{{"a": 2}}\n')
    assert result.exit_code == 1
    assert [line[:7] for line in result.stderr.splitlines()] == ["line 2:", "line 3:", "line 4:", "Sent 2 "]
    assert "secret" not in result.stderr
    assert [value for _, value, _ in held_by(name)] == [b'{"a": NaN}', b'{"a": 2}']


def test_send_of_a_missing_file_makes_no_topic(run, name, kafka_admin):
    assert "No such file" in run("send", "gone.csv").stderr
    assert name not in kafka_admin.list_topics()


def test_send_of_labels_needs_a_label_topic(run):
    result = run("send", "-", "--labels")
    assert (result.exit_code, "--label-topic" in result.stderr) == (2, True)


def test_send_publishes_a_line_while_stdin_stays_open(flags, held_by, name, create_topic):
    create_topic(name)
    with started("send", "-", *flags) as send:
        print("{}", file=send.stdin, flush=True)
        while not held_by(name):
            assert send.poll() is None
            time.sleep(0.05)
        assert send.communicate()[1] == f"Sent 1 event to {name}.\n"


def test_the_pace_holds_the_rate_and_a_pause_earns_no_burst(monkeypatch):
    monkeypatch.setattr("streambayes.cli.topics.sending.time", clock := FakeClock())
    pace = Pace(10)
    for _ in range(5):
        pace.wait_for(5)
    assert clock.now == pytest.approx(2)
    clock.sleep(98)
    for _ in range(5):
        pace.wait_for(5)
    assert clock.now == pytest.approx(101.9)


class FakeClock:
    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@on_both_clients
def test_tail_prints_each_partition_one_record_a_line(run, put, name, create_topic):
    topic = create_topic(f"{name}-out", partitions=3)
    put(topic, b'{"id":1}', partition=0)
    put(topic, b'{"id":\n2}', partition=1)
    put(topic, None, key=b"tombstone", partition=1)
    result = run("tail", "--from-beginning", "--until-idle")
    assert sorted(json.loads(line)["id"] for line in result.stdout.splitlines()) == [1, 2]
    assert (result.exit_code, result.stderr) == (0, "")


def test_tail_shows_a_dead_letter_with_its_cause(run, put_letter, name):
    put_letter(b"caf\xe9", key=b"k", cut="9000")
    result = run("tail", "--dead-letters", "--from-beginning", "--until-idle")
    expected = {"source": f"{name}:0:7", "reason": "bad", "model": name, "key": "k", "value": "caf\\xe9", "cut": 9000}
    assert json.loads(result.stdout) == expected


def test_tail_starts_with_the_next_new_record(flags, put, name, create_topic):
    put(topic := create_topic(f"{name}-out"), b'"old"')
    with started("tail", *flags) as tail:
        assert tail.stderr.readline() == f"Following {topic}.\n"
        put(topic, b'"new"')
        assert tail.stdout.readline() == '"new"\n'
        tail.send_signal(signal.SIGINT)
        assert (tail.communicate(), tail.returncode) == (("", ""), 130)


def test_tail_waits_for_a_missing_topic_and_misses_nothing(flags, put, name, create_topic):
    with started("tail", *flags) as tail:
        assert "does not exist" in tail.stderr.readline()
        put(create_topic(f"{name}-out"), b"{}")
        assert tail.stdout.readline() == "{}\n"


def test_tail_until_idle_does_not_wait_for_a_topic(run):
    result = run("tail", "--until-idle")
    assert (result.exit_code, "does not exist" in result.stderr) == (1, True)


def test_tail_waits_for_a_broker_unless_until_idle(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        absent = "--bootstrap-servers", address, "--kafka", "socket.connection.setup.timeout.ms=1000"
        with started("tail", *absent) as tail:
            result = run("tail", "--until-idle", *absent)
            assert (result.exit_code, address in result.stderr) == (1, True)
            assert tail.stderr.readline().startswith("Waiting: ")
            assert tail.poll() is None


@on_both_clients
def test_resend_sends_each_letter_once_as_it_was(run, put_letter, held_by, name):
    put_letter(b"first", key=b"k", headers=[("trace", b"1")])
    assert run("resend").stderr == "Resent 1 dead letter.\n"
    assert run("resend").stderr == "Resent 0 dead letters.\n"
    assert held_by(name) == [(b"k", b"first", [("trace", b"1"), ("streambayes.resent", f"{name}:{name}".encode())])]


def test_a_letter_that_comes_back_waits_for_the_next_run(run, put_letter, held_by, name, monkeypatch):
    def after_one_comes_back(self, *arguments):
        put_letter(b"back", headers=[("streambayes.resent", b"earlier")])
        return drain(self, *arguments)

    drain = resending.Resender._drain
    put_letter(b"first")
    with monkeypatch.context() as patch:
        patch.setattr(resending.Resender, "_drain", after_one_comes_back)
        run("resend")
    assert len(held_by(name)) == 1
    run("resend")
    assert [(value, len(headers)) for _, value, headers in held_by(name)] == [(b"first", 1), (b"back", 1)]


def test_resend_names_what_it_cannot_send(run, put_letter, held_by, name):
    put_letter(b"par", cut="9000")
    put_letter(b"lost", source=f"{name}-gone:0:1")
    put_letter(b"whole")
    result = run("resend")
    assert result.exit_code == 1
    assert f"from {name}:0:7: it was cut from 9000 bytes" in result.stderr
    assert f"topic {name}-gone does not exist" in result.stderr
    assert [value for _, value, _ in held_by(name)] == [b"whole"]


def test_each_model_resends_only_its_own_letters(run, put_letter, held_by, name):
    put_letter(b"theirs", model=f"{name}-other")
    put_letter(b"ours")
    assert "Left 1 of other models" in run("resend").stderr
    run("resend", "--model", f"{name}-other")
    assert [value for _, value, _ in held_by(name)] == [b"ours", b"theirs"]


def test_resend_asks_before_letters_that_kafka_may_have_forgotten(run, put_letter, held_by, name):
    put_letter(b"old", timestamp_ms=int(time.time() - 8 * 86400) * 1000)
    put_letter(b"young")  # keeps retention from deleting the segment
    assert "--old" in run("resend").stderr
    assert held_by(name) == []
    assert run("resend", "--old").stderr == "Resent 2 dead letters.\n"
