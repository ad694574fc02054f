import json
import threading
from contextlib import closing

import pytest
from click.testing import CliRunner
from kafka import TopicPartition
from redis import Redis

from streambayes.cli import main
from streambayes.local import LocalRedis
from streambayes.store import Writer
from streambayes.store.keys import prefix_of
from tests.operations.workers import LESSONS, QUESTION, flags, send, stored, work_until_idle, working
from tests.servers import command


@pytest.fixture(autouse=True)
def short_watch(monkeypatch):
    monkeypatch.setattr("streambayes.diagnosis.readings.WATCH_SECONDS", 0.1)


@pytest.fixture
def redis(given):
    with LocalRedis() as server:
        given["redis_url"] = server.url
        yield server


@pytest.fixture
def trained(given, redis):
    send(given, [*LESSONS, QUESTION])
    work_until_idle(given)
    return given


def status(given, **changes):
    """With no topic named, unless in `changes`."""
    given = {name: value for name, value in given.items() if name != "input_topic"} | changes
    result = CliRunner().invoke(main, ["status", "--json", *flags(given)], catch_exceptions=False)
    report = json.loads(result.stdout)
    assert result.exit_code == (not report["ok"]) == bool(report["problems"])
    return report


def problems(report):
    return {each["kind"]: each["message"] for each in report["problems"]}


def positions(report):
    return [
        [each[name] for name in ("learned", "published", "learn_lag", "publish_lag")] for each in report["partitions"]
    ]


def test_a_healthy_model_is_found_by_its_name_alone_without_a_write_or_a_count(trained, redis):
    # This user can neither write nor see a count.
    small = ("offsets", "partitions", "progress", "repairs", "totals", "classes", "meta", "lease")
    rules = [f"%R~{prefix_of(trained['model'])}{key}" for key in small]
    command(redis, "ACL", "SETUSER", "viewer", "on", ">secret", "+@read", "+info", *rules)
    report = status(trained, redis_url=redis.url.replace("//", "//viewer:secret@"))
    assert (report["problems"], report["notes"], positions(report)) == ([], [], [[4, 4, 0, 0]])
    assert report["partitions"][0]["topic"] == trained["input_topic"][0]
    assert [report["totals"][name] for name in ("classes", "labels", "predictions")] == [2, 3, 1]
    assert "secret" not in json.dumps(report)

    lines = CliRunner().invoke(main, ["status", *flags(trained)]).stdout.splitlines()
    assert [f"{trained['input_topic'][0]}:0", "0", "4", "4", "4", "0", "0"] in [line.split() for line in lines]
    assert lines[-1] == "Nothing is wrong."


def test_a_missing_model_and_topic_are_named_as_text(given):
    given |= {"model": "[red]\x1b[2J", "input_topic": [f"{given['model']}.none"]}
    result = CliRunner().invoke(main, ["status", *flags(given)], color=True)
    assert result.exit_code == 1
    assert "Model  [red]\\x1b[2J" in result.stdout
    assert "has no model" in result.stdout
    assert f"there is no topic {given['input_topic'][0]}" in result.stdout
    assert "\x1b[2J" not in result.stdout


def test_each_server_is_reported_on_while_the_other_is_down(trained, dead_address):
    quick = {"socket.connection.setup.timeout.ms": 1000, "transaction.timeout.ms": 1000}
    report = status(trained, bootstrap_servers=dead_address, kafka=quick)
    assert (list(problems(report)), positions(report)) == (["no_kafka"], [[4, None, None, None]])

    report = status(trained, redis_url=f"redis://{dead_address}", input_topic=trained["input_topic"])
    assert (list(problems(report)), positions(report)) == (["no_redis"], [[None, 4, None, 0]])
    assert (report["kafka"]["connected"], report["redis"]["connected"]) == (True, False)


def test_records_that_nobody_reads_are_a_stall_and_those_lost_meanwhile_a_gap(trained, kafka_admin):
    send(trained, LESSONS)
    report = status(trained)
    assert (list(problems(report)), positions(report)) == (["stalled"], [[4, 4, 3, 3]])

    kafka_admin.delete_records({TopicPartition(trained["input_topic"][0], 0): 6})
    [(kind, message)] = problems(status(trained)).items()
    assert kind == "gap"
    assert "lacks offsets 4 to 5" in message
    assert "reset --keep-counts" in message


def test_a_topic_that_the_settings_leave_out_is_named(trained):
    [topic] = trained["input_topic"]
    notes = {each["kind"]: each["message"] for each in status(trained, input_topic=["another"])["notes"]}
    assert f"has also read {topic}" in notes["topic_unchecked"]


def test_a_busy_worker_is_neither_stalled_nor_replaying(given, monkeypatch):
    monkeypatch.setattr("streambayes.diagnosis.readings.WATCH_SECONDS", 60)
    is_done = threading.Event()

    def keep_sending():
        while not is_done.wait(0.02):
            send(given, LESSONS * 20)

    sender = threading.Thread(target=keep_sending)
    with working(given) as until:
        sender.start()
        try:
            until(lambda: stored(given, "offsets"))
            assert [problems(status(given)) for _ in range(3)] == [{}] * 3
        finally:
            is_done.set()
            sender.join()


def test_what_redis_lost_is_a_replay_until_a_worker_has_learned_it(trained, redis):
    command(redis, "FLUSHALL")
    report = status(trained, input_topic=trained["input_topic"])
    assert (list(problems(report)), positions(report)) == (["no_model", "replay"], [[None, 4, 4, 0]])
    work_until_idle(trained)
    assert status(trained)["ok"]


def test_an_evicting_full_or_held_redis_is_named(trained, redis):
    with closing(Writer(redis.url, trained["model"])) as writer, writer.lease():
        assert list(problems(status(trained))) == ["repair"]
    command(redis, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert "set noeviction" in problems(status(trained))["redis_evicts"]
    command(redis, "CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "1000")
    assert list(problems(status(trained))) == ["redis_full"]


def test_a_few_waiting_labels_are_a_note_and_mostly_waiting_ones_a_problem(given, create_topic):
    given |= {"label_topic": create_topic(f"{given['model']}.labels")}
    send(given, LESSONS)
    send(given, [{"id": "late", "label": "tech"}], given["label_topic"])
    with working(given) as until:
        until(lambda: len(stored(given, "offsets")) == 2 and stored(given, "totals").get("waiting_labels") == 1)
        until(lambda: stored(given, "totals").get("labels") == 3)
        report = status(given, label_topic="")
        assert (problems(report), [each["kind"] for each in report["notes"]]) == ({}, ["labels_waiting"])
        assert len(report["partitions"]) == 2

        send(given, [{"id": number, "label": "tech"} for number in range(100)], given["label_topic"])
        until(lambda: stored(given, "totals")["waiting_labels"] == 101)
        assert "101 waiting" in problems(status(given))["labels_unmatched"]


def test_a_model_of_a_later_format_is_named(given):
    with Redis.from_url(given["redis_url"]) as client:
        client.hset(prefix_of(given["model"]) + "meta", "format", "2")
    assert "upgrade" in problems(status(given, input_topic=given["input_topic"]))["unreadable_model"]
