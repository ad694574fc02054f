"""Repairs beside running workers, and on a Redis in trouble."""

import random
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, pairwise

import pytest

from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of
from streambayes.exports import read_export
from streambayes.local import LocalRedis
from streambayes.settings import resolve
from streambayes.store import Writer
from tests.kafka.topics import eventually
from tests.repairs.site import Site

X, Y = {"a": "v", "label": "x"}, {"a": "w", "label": "y"}


def recount(events):
    counts = defaultdict(Counter)
    for event in events:
        words = event["text"].split()
        counts[event["label"]].update(f"text={word}" for word in words)
        counts[event["label"]].update(f"text#pair={first} {second}" for first, second in pairwise(words))
    return counts


def large_model(size):
    counts = {name: {f"{field}=v{n}": 1 for n in range(size // 4) for field in "ab"} for name in "xy"}
    return Snapshot(counts=counts, classes=dict.fromkeys("xy", size // 4), meta=meta_of(resolve({})))


def as_reader(site):
    site.redis.execute_command("ACL", "SETUSER", "reader", "on", ">word", "~streambayes:*", "+@read", "+@connection")
    return Site(site.url.replace("//", "//reader:word@"), site.model)


def test_exports_taken_under_load_resume_to_a_recount(kafka, own_redis, create_topic, name, tmp_path):
    sent, chance, is_over = [], random.Random(0), threading.Event()

    def keep_sending():
        while not is_over.wait(0.02):
            texts = [" ".join(f"w{chance.randrange(150)}" for _ in range(20)) for _ in range(300)]
            events = [{"text": text, "label": chance.choice("xyz")} for text in texts]
            site.send(*events, properties={"sticky.partitioning.linger.ms": 0})
            sent.extend(events)

    with closing(Site(own_redis.url, name, kafka, create_topic(name, 4))) as site, ThreadPoolExecutor(1) as thread:
        workers = [site.spawn_worker(), site.spawn_worker()]
        for worker in workers:
            assert any("working on model" in line for line in worker.stderr)
        sending = thread.submit(keep_sending)
        try:
            eventually(lambda: len(site.hash("offsets")) == 4 and len(site.classes()) == 3)
            site.command("export", tmp_path / "leased.json")
            as_reader(site).command("export", tmp_path / "read-only.json")
            so_far = len(sent)
            eventually(lambda: len(sent) > so_far)
        finally:
            is_over.set()
        sending.result()
        for worker in workers:
            worker.terminate()
            assert worker.wait() == 0

    for path in tmp_path.iterdir():
        assert 0 < sum(read_export(path).classes.values()) < len(sent)
        with LocalRedis() as empty, closing(Site(empty.url, name, kafka, name)) as restored:
            restored.command("import", path)
            restored.work()
            assert restored.counts() == recount(sent)
            assert restored.classes() == Counter(event["label"] for event in sent)


def test_a_running_worker_follows_repairs_and_stops_if_redis_loses_one(live):
    live.send(X, Y)
    worker = live.spawn_worker()
    eventually(lambda: live.classes() == {"x": 1, "y": 1})
    live.redis.save()
    live.command("merge", "x", "renamed")
    assert any("the model was repaired" in line for line in worker.stderr)
    live.send({"id": 1, "a": "v"})
    eventually(lambda: live.hash("offsets") == {f"{live.topic}:0": "3"})
    assert [prediction["label"] for prediction in live.predictions()] == ["renamed"]

    live.redis.execute_command("DEBUG", "RELOAD", "NOSAVE")
    assert worker.wait(30) == 1
    assert "Redis lost the repair" in worker.stderr.read()
    successor = live.spawn_worker()  # it knows of the repair only through Kafka
    assert successor.wait(30) == 1
    assert "streambayes reset --keep-counts" in successor.stderr.read()

    live.command("reset", "--keep-counts")
    live.send(Y, {"id": 2, "a": "v"})
    live.work()
    assert (live.classes(), live.predicted_ids()) == ({"x": 1, "y": 2}, [1, 2])


def test_a_running_worker_follows_a_reset_and_an_import(live, tmp_path):
    live.send(X, Y, {"id": 1, "a": "v"})
    with live.worker() as worker:

        def reaches(classes):
            eventually(lambda: not worker.step() and live.classes() == classes)

        reaches({"x": 1, "y": 1})
        live.command("export", tmp_path / "model.json")
        live.command("reset", "--from-now", "--yes")
        live.send(Y)
        reaches({"y": 1})
        live.command("import", tmp_path / "model.json", "--yes")
        reaches({"x": 1, "y": 2})
        live.command("forget", "--class", "y", "--yes")
        live.send(X)
        reaches({"x": 2})
        live.command("reset", "--yes")
        reaches({"x": 2, "y": 2})
    assert live.predicted_ids() == [1]


def test_every_repair_works_on_a_full_redis_and_forgetting_makes_room(live, tmp_path):
    live.plant(large_model(60_000))
    used = live.redis.info("memory")["used_memory"]
    live.redis.config_set("maxmemory", used - 1_000_000)
    with pytest.raises(Exception, match="maxmemory"):
        live.redis.set("probe", 1)
    live.command("export", tmp_path / "model.json")
    live.command("merge", "x", "y", "--yes")
    live.command("forget", "--field", "a", "--yes")
    assert live.counts() == {"y": {f"b=v{n}": 2 for n in range(15_000)}}
    assert live.redis.set("probe", 1)

    live.redis.config_set("maxmemory", 1)
    live.command("import", tmp_path / "model.json", "--yes")
    assert live.counts() == large_model(60_000).counts
    live.command("reset", "--yes", "--input-topic", live.topic)
    assert not live.counts()


class Killed(BaseException):
    pass


def test_a_repair_that_dies_at_any_script_lands_whole_or_not_at_all(own_redis, name, monkeypatch, tmp_path):
    before, run, outcomes = large_model(24_000), Writer._run, set()
    after = {"y": dict.fromkeys(before.counts["y"], 2)}
    site = Site(own_redis.url, name)
    for last in count(1):
        site.redis.flushall()
        site.plant(before)
        calls = count(1)

        def dying(*arguments, calls=calls, last=last):
            if next(calls) > last:
                raise Killed
            return run(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Writer, "_run", dying)
            try:
                site.command("merge", "x", "y", "--yes")
                break
            except Killed:
                site.redis.delete(f"{site.prefix}lease")  # rather than wait for it to expire
        was_torn = site.counts() not in (before.counts, after)
        site.command("export", tmp_path / "model.json")
        model = read_export(tmp_path / "model.json")
        assert (model.counts, len(model.repairs)) in [(before.counts, 1), (after, 2)]
        outcomes.add("finished by another" if was_torn else len(model.repairs))
    assert outcomes == {1, "finished by another", 2}


def test_a_read_only_user_gets_no_export_of_half_a_change(own_redis, name, monkeypatch, tmp_path):
    site, run, applied = Site(own_redis.url, name), Writer._run, count()
    site.plant(large_model(24_000))

    def dying(writer, script, *arguments):
        if script == "apply" and next(applied):
            raise Killed
        return run(writer, script, *arguments)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Writer, "_run", dying)
        site.command("merge", "x", "y", "--yes")
    assert "middle of a change" in as_reader(site).command("export", tmp_path / "model.json", status=1).stderr


def test_repairs_stay_in_order_though_the_clock_of_redis_is_behind(site):
    site.teach(X, Y)
    site.redis.hset(f"{site.prefix}repairs", "2999-01-01T00:00:00.000000Z", "by a server that ran fast")
    site.command("merge", "x", "z")
    assert site.hash("repairs")["2999-01-01T00:00:00.000001Z"] == "renamed 'x' to 'z'"
