"""Labels on a topic of their own."""

import time

import pytest

from tests.kafka.topics import CLIENTS
from tests.worker.job import step_until

HOUR = 3_600_000


@pytest.fixture
def labels(job, create_topic):
    job.given |= {"label_topic": (topic := create_topic(f"{job.model}.labels", 2)), "remember": "1h"}
    return topic


@pytest.fixture
def settle(job, labels):
    worker = job.start()
    return lambda: job.catch_up(worker, topics=[job.input, labels])


def taught(label):
    return {"classes": {label: 1}, f"class:{label}": {"plan=a": 1}}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_late_label_is_learned_once_then_corrected_then_retracted(job, labels, settle):
    job.send([{"id": 7, "plan": "a"}])
    for label, counts in ("x", taught("x")), ("x", taught("x")), ("y", taught("y")), (None, {}):
        job.send([{"id": "7", "label": label, "agent": "no feature"}], labels)
        settle()
        assert job.counts() == counts
    assert job.answered() == [7]


def test_a_label_waits_for_its_event_which_is_still_classified(job, labels, settle):
    job.send([{"id": 7, "label": "x"}], labels)
    settle()
    assert (job.counts(), job.numbers("totals")["waiting_labels"]) == ({}, 1)
    job.send([{"id": 7, "plan": "a"}])
    settle()
    assert (job.counts(), job.numbers("totals").get("waiting_labels", 0)) == (taught("x"), 0)
    assert [each["learned"] for each in job.predictions()] == [0]


def test_the_label_with_the_latest_record_time_wins_in_whatever_order_they_are_read(job, labels, settle):
    now = time.time_ns() // 1_000_000
    job.send([{"id": 7, "plan": "a"}], timestamp=now)
    job.send([{"id": 7, "label": "later"}], labels, timestamp=now + 2)
    settle()
    job.send([{"id": 7, "label": "earlier"}], labels, partition=1, timestamp=now + 1)
    settle()
    assert job.counts() == taught("later")


def test_the_label_topic_may_name_its_fields_differently(job, labels):
    job.send([{"id": 7, "plan": "a"}])
    job.send([{"ticket": 7, "closed": {"as": "x"}}, {"id": 7, "label": "y"}], labels)
    job.run(label_topic_id_field="ticket", label_topic_label_field="closed.as")
    assert job.counts() == taught("x")
    assert [each.value() for each in job.messages(job.dead_letters)] == [b'{"id": 7, "label": "y"}']


def test_ids_expire_by_record_time_so_a_replay_gives_the_same_model(job, labels):
    then = time.time_ns() // 1_000_000 - 24 * HOUR
    job.send([{"id": "in time", "plan": "a"}, {"id": "too late", "plan": "b"}], timestamp=then)
    job.send([{"id": "in time", "label": "x"}, {"id": "no event", "label": "x"}], labels, timestamp=then + HOUR - 1)
    job.send([{"id": "too late", "label": "x"}], timestamp=then + HOUR + 1)
    job.send([{"id": "recent", "plan": "c"}], timestamp=then + 5 * HOUR)
    worker = job.start()
    for _ in range(2):
        step_until(lambda: job.redis.hkeys(job.key("remembered")) == ["recent"], worker)
        totals = job.numbers("totals")
        assert (job.counts(), totals["unmatched_labels"], totals.get("waiting_labels", 0)) == (taught("x"), 2, 0)
        job.lose_the_model()
