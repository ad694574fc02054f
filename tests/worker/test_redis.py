"""Redis down, full, flushed and rolled back."""

import threading

import pytest

from streambayes.errors import Gap, StreambayesError
from streambayes.local import LocalRedis
from streambayes.store import Writer, repair
from tests.kafka.topics import CLIENTS
from tests.worker.job import asked, recount, step_until, tickets


@pytest.fixture
def server():
    with LocalRedis() as server:
        yield server


@pytest.fixture
def redis_url(server):
    return server.url


@pytest.fixture
def events():
    return []


@pytest.fixture
def feed(job, events):
    return lambda count=30: events.extend(job.send(tickets(count, first=len(events))))


@pytest.fixture
def worker(job, feed):
    """It has learned some events."""
    worker = job.start()
    feed()
    job.catch_up(worker)
    return worker


def restart(server):
    server.start()  # which kills it first, so it has only what it last saved


def publish_all(job, worker):
    step_until(lambda: job.group_offsets() == job.ends(job.input), worker)


def assert_exact(job, events):
    assert job.counts() == recount(events)
    assert job.answered() == asked(events)
    assert job.numbers("totals")["records"] == len(events)


def test_a_missing_redis_is_named_and_waited_for(job, server, feed, events, caplog):
    server.kill()
    feed()
    worker = job.start()
    step_until(lambda: f"Redis at 127.0.0.1:{server.port}/0 is unavailable" in caplog.text, worker)
    assert not worker.vitals.is_working
    server.start()
    job.catch_up(worker)
    assert_exact(job, events)


@pytest.mark.parametrize("client", CLIENTS)
def test_while_redis_is_down_the_worker_learns_and_predicts_with_its_copy(job, server, worker, feed, events, caplog):
    job.redis.save()
    server.kill()
    for _ in range(2):
        feed()
        publish_all(job, worker)
    step_until(lambda: "Going on with this worker's own copy" in caplog.text, worker)
    assert [each["learned"] for each in job.predictions()] == [2 * number for number in range(30)]

    server.start()
    job.catch_up(worker)
    assert_exact(job, events)


def test_while_redis_is_full_the_worker_goes_on_and_later_catches_it_up(job, worker, feed, events, caplog):
    job.redis.config_set("maxmemory", 1)
    feed()
    step_until(lambda: "is full; raise its maxmemory" in caplog.text, worker)
    feed()
    publish_all(job, worker)
    assert (job.counts(), job.answered()) == (recount(events[:30]), asked(events))

    job.redis.config_set("maxmemory", 0)
    job.catch_up(worker)
    assert_exact(job, events)


def test_a_write_that_lands_after_its_timeout_counts_once(job, server, worker, feed, events, caplog):
    feed()
    commit = Writer._commit

    def stalled(*arguments):
        server.freeze()
        commit(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Writer, "_commit", stalled)
        step_until(lambda: "Going on with this worker's own copy" in caplog.text, worker)
    server.thaw()
    feed()
    job.catch_up(worker)
    assert_exact(job, events)


def test_with_remember_the_worker_pauses_while_redis_is_down(job, server, feed, events):
    worker = job.start(remember="1h")
    feed()
    job.catch_up(worker)
    job.redis.save()
    server.kill()
    feed()
    step_until(lambda: not worker.vitals.is_working, worker)
    assert "Redis" in worker.vitals.waiting_for
    assert job.answered() == asked(events[:30])

    server.start()
    job.catch_up(worker)
    assert_exact(job, events)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("is_idle", [True, False], ids=["idle", "busy"])
def test_a_flushed_model_is_learned_again_and_nothing_is_republished(job, worker, feed, events, is_idle):
    job.redis.flushall()
    if not is_idle:
        feed()
    job.catch_up(worker)
    assert_exact(job, events)


@pytest.mark.parametrize("is_idle", [True, False], ids=["idle", "busy"])
def test_what_a_rollback_lost_is_learned_again(job, server, worker, feed, events, is_idle):
    job.redis.save()
    feed()
    job.catch_up(worker)
    restart(server)
    assert job.counts() == recount(events[:30])
    if not is_idle:
        feed()
    job.catch_up(worker)
    assert_exact(job, events)


def test_a_write_lost_between_its_two_scripts_is_noticed(job, server, worker, feed, events, monkeypatch):
    job.redis.save()
    commit, was_lost = Writer._commit, threading.Event()

    def lost_once(*arguments):
        commit(*arguments)
        if not was_lost.is_set():
            restart(server)
            was_lost.set()

    monkeypatch.setattr(Writer, "_commit", lost_once)
    feed()
    step_until(was_lost.is_set, worker)
    job.catch_up(worker)
    assert_exact(job, events)


@pytest.mark.parametrize("is_restarted", [False, True], ids=["running", "restarted"])
def test_a_lost_repair_stops_the_worker_though_no_record_came_after_it(job, redis_url, worker, is_restarted):
    repair(Writer(redis_url, job.model), "nothing", lambda model: model)
    step_until(lambda: '"repair"' in job.note(), worker)
    job.redis.flushall()
    if is_restarted:
        job.stop(worker)
        worker = job.start()
    with pytest.raises(Gap, match="Redis lost the repair made at"):
        step_until(lambda: False, worker)


def test_an_evicting_policy_is_refused(job):
    job.redis.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(StreambayesError, match=r"allkeys-lru.*set it to noeviction"):
        job.run()
