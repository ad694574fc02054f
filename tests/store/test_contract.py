"""Every write lands whole and once, or not at all, and every copy can follow or knows that it cannot."""

from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count

import pytest
from redis import Redis

from streambayes.core.snapshot import Snapshot
from streambayes.errors import RedisUnavailable, Stale, StreambayesError
from streambayes.local import LocalRedis
from streambayes.store import IdConflict, Reader, Writer, pieces, repair, writer


@pytest.fixture
def server():
    with LocalRedis() as server:
        yield server


@pytest.fixture
def redis(server):
    with Redis.from_url(server.url, decode_responses=True) as client:
        yield client


@pytest.fixture
def join(server):
    """Another copy of the model, loaded."""
    with ExitStack() as stack:

        def join(kind=Writer):
            store = stack.enter_context(closing(kind(server.url, "m")))
            store.load()
            return store

        join().write(Snapshot(meta={"format": "1"}))
        yield join


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_MOST_ENTRIES", 4)


def batch(number, partition="events:0", values=10):
    """One event that has all the values, and what Redis must have before it."""
    counts = {"x": {f"f=v{value}": 1 for value in range(values)}}
    change = Snapshot(counts=counts, classes={"x": 1}, offsets={partition: str(number)})
    return change, Snapshot(offsets={partition: str(number - 1 or "")})


def counted(model):
    """How many batches each count, the class and the offsets tell of."""
    offsets = sum(map(int, model.offsets.values()))
    return {*model.counts.get("x", {}).values(), model.classes.get("x", 0), offsets}


def after_script(store, script, action):
    run, left = store._run, [1]

    def interrupted(name, *arguments):
        reply = run(name, *arguments)
        left[0] -= name == script
        return action(lambda: run(name, *arguments)) if name == script and left[0] == 0 else reply

    store._run = interrupted


def die(_):
    raise RedisUnavailable("it died")


def test_counts_are_plain_hashes_of_whole_numbers(join, redis):
    store = join()
    store.write(Snapshot(counts={"x": {"f=a": 10**15, "f=é b": 2, "f=gone": 1}}, classes={"x": 3}))
    store.write(Snapshot(counts={"x": {"f=a": 1, "f=gone": -5}}))
    assert redis.hgetall("streambayes:{m}:class:x") == {"f=a": "1000000000000001", "f=é b": "2"}
    assert redis.hgetall("streambayes:{m}:classes") == {"x": "3"}


def test_a_change_of_many_pieces_reaches_redis_and_the_other_copies_as_totals(join):
    store, other = join(), join(Reader)
    weights = {f"f=v{value}": "[1,2]" for value in range(25_000)}
    for number in 1, 2:
        change, expected = batch(number, values=25_000)
        store.write(replace(change, weights=weights), expected)
    assert not store.changes()
    for model in other.changes(), other.load():
        assert (counted(model), len(model.counts["x"]), model.weights) == ({2}, 25_000, weights)


def test_totals_replace_counts_and_reach_the_other_copies(join, redis, small_pieces):
    store, follower = join(), join(Reader)
    store.write(*batch(1))
    totals = {f"f=v{value}": value * 10**8 for value in range(10)}
    store.write(Snapshot(counts={"x": totals}, classes={"x": 1}, has_totals=True))
    assert redis.hgetall(store.prefix + "class:x") == {name: str(total) for name, total in totals.items() if total}
    changes = follower.changes()
    assert (changes.counts, changes.classes) == ({"x": totals}, {"x": 2})


def test_totals_are_refused_once_another_has_written(join):
    store = join()
    join().write(*batch(1, "events:1"))
    with pytest.raises(Stale):
        store.write(replace(batch(1)[0], has_totals=True))
    assert store.has_company
    assert counted(store.load()) == {1}


def test_lessons_are_passed_on_and_not_stored(join, redis):
    store, follower = join(), join(Reader)
    store.write(Snapshot(totals={"labels": 1}, lessons={"a:0": "x\nf=v"}))
    assert follower.changes().lessons == {"a:0": "x\nf=v"}
    assert not redis.exists(store.prefix + "lessons")


def test_a_write_from_an_outdated_offset_is_refused_and_leaves_nothing(join, redis, small_pieces):
    store, zombie = join(), join()
    store.write(*batch(1))
    with pytest.raises(Stale, match="another process"):
        zombie.write(*batch(1))
    assert counted(store.load()) == {1}
    assert not redis.keys("*staged*")


def test_a_write_from_an_outdated_revision_of_an_id_is_refused(join):
    store, other = join(), join()
    store.write(Snapshot(remembered={"7": "[999999999999]"}), revisions={"7": 0})
    with pytest.raises(IdConflict):
        other.write(Snapshot(remembered={"7": "[2]"}), revisions={"7": 0})
    other.write(Snapshot(remembered={"7": "[2]"}), revisions={"7": 999_999_999_999})
    assert store.recall(["7", "8"]) == ["[2]", None]


@pytest.mark.parametrize(("script", "batches"), [("stage", 0), ("commit", 1), ("apply", 1)])
def test_the_change_of_a_writer_that_dies_midway_lands_whole_or_not_at_all(join, small_pieces, script, batches):
    dying, survivor = join(), join()
    after_script(dying, script, die)
    with pytest.raises(RedisUnavailable):
        dying.write(*batch(1))
    survivor.write(*batch(1, "events:1"))
    assert counted(survivor.load()) == {batches + 1}


@pytest.mark.parametrize("read", [Writer.load, Writer.changes])
def test_a_worker_never_sees_counts_without_their_offsets(join, small_pieces, read):
    dying, survivor = join(), join()
    after_script(dying, "apply", die)
    with pytest.raises(RedisUnavailable):
        dying.write(*batch(1))
    assert counted(read(survivor)) == {1}


@pytest.mark.parametrize(("script", "batches"), [("stage", 0), ("commit", 1), ("apply", 1)])
def test_a_script_that_is_sent_twice_counts_nothing_twice(join, small_pieces, script, batches):
    store, resent = join(), []
    after_script(store, script, lambda again: resent.append(script) or again())
    try:
        store.write(*batch(1))
    except Stale:
        assert script != "apply"
    assert resent
    assert counted(store.load()) == {batches}


def test_a_load_with_a_write_after_each_page_gives_the_model_of_one_moment(join):
    store, loader, numbers = join(), join(), count(2)
    store.write(*batch(1, values=1000))

    def small_page_then_a_write(key, cursor):
        page = Reader.page(loader, key, cursor, 100)
        store.write(*batch(next(numbers), values=1000))
        return page

    loader.page = small_page_then_a_write
    assert counted(loader.load()) == {written := next(numbers) - 1}
    assert written > 15


def test_a_rollback_is_noticed_though_another_writer_has_used_the_same_ids_since(join, server, redis):
    store = join()
    redis.save()
    store.write(*batch(1))
    server.start()
    other = join()
    other.write(*batch(1))
    assert other.cursor.id == store.cursor.id
    for call in store.changes, lambda: store.write(*batch(2)):
        with pytest.raises(Stale, match="lost data"):
            call()


def test_the_change_stream_is_bounded_and_a_copy_that_falls_behind_it_knows(join, redis, monkeypatch):
    monkeypatch.setattr(writer, "_STREAM_BYTES", 2000)
    store, behind = join(), join()
    for number in range(1, 50):
        store.write(*batch(number))
    assert redis.xlen("streambayes:{m}:changes") < 10
    with pytest.raises(Stale, match="fell behind"):
        behind.changes()
    assert counted(behind.load()) == {49}


def test_a_full_redis_refuses_a_batch_whole_but_takes_a_repair(join, redis, small_pieces):
    store = join()
    store.write(*batch(1))
    redis.config_set("maxmemory", 1)
    for values in 1, 10:
        with pytest.raises(RedisUnavailable, match="is full"):
            store.write(*batch(2, values=values))
    assert counted(store.load()) == {1}
    repair(store, "forget", lambda model: replace(model, counts={}, classes={}))
    assert not redis.keys("*class*")


def test_a_lease_holds_off_writers_until_it_ends(join, monkeypatch):
    monkeypatch.setattr(writer, "_PATIENCE_SECONDS", 0.2)
    store = join()
    with join().lease(), pytest.raises(RedisUnavailable, match="holding the model"):
        store.write(*batch(1))
    store.write(*batch(1))
    assert counted(store.load()) == {1}


def test_a_repair_that_outlived_its_lease_is_refused(join, redis):
    store = join()

    def too_slow(model):
        redis.delete("streambayes:{m}:lease")
        store.write(*batch(1))
        return model

    with pytest.raises(StreambayesError, match="nothing was changed"):
        repair(join(), "slow", too_slow)
    assert not store.load().repairs


def test_a_key_of_the_wrong_type_stops_a_change_before_its_first_count(join, redis):
    store = join()
    redis.set("streambayes:{m}:offsets", "not a hash")
    with pytest.raises(StreambayesError, match="WRONGTYPE"):
        store.write(batch(1)[0])
    assert not redis.keys("*class*")


@pytest.mark.parametrize("command", ["HINCRBY", "HDEL", "XADD"])
def test_a_missing_permission_stops_a_change_before_its_first_count(join, redis, command):
    store = join()
    redis.execute_command("ACL", "SETUSER", "default", f"-{command}")
    with pytest.raises(StreambayesError, match=f"may not run {command}"):
        store.write(*batch(1))
    assert not redis.keys("*class*")
    redis.execute_command("ACL", "SETUSER", "default", f"+{command}")
    store.finish()
    assert counted(store.load()) == {1}
