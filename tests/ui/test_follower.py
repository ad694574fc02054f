from contextlib import closing
from dataclasses import replace

import pytest

from streambayes.errors import RedisUnavailable
from streambayes.store import Reader, repair
from streambayes.ui.follower import Follower
from tests.ui.stage import THREE_TICKETS, Teacher


@pytest.fixture
def teacher(redis_url, name):
    teacher = Teacher(redis_url, name, remember="1d")
    with closing(teacher.writer):
        teacher.teach(THREE_TICKETS)
        yield teacher


@pytest.fixture
def follower(teacher, redis_url, name):
    with closing(Reader(redis_url, name)) as reader:
        follower = Follower(reader)
        follower.step()
        yield follower


def counts_of(follower, value):
    with follower.state.mirror.summary() as summary:
        return [each.counts for each in summary.value(value)]


def test_a_change_is_taken_in_without_loading_again(teacher, follower):
    mirror = follower.state.mirror
    teacher.teach([{"text": "refund now", "label": "tech"}])
    follower.step()
    assert follower.state.mirror is mirror
    assert counts_of(follower, "refund") == [{"billing": 2, "tech": 1}]
    assert sum(mirror.sums.confusion.values()) == mirror.sums.totals["tested"] == 4


def test_a_repair_is_noticed(teacher, follower):
    mirror = follower.state.mirror
    repair(teacher.writer, "forget", lambda model: replace(model, counts={"tech": model.counts["tech"]}))
    follower.step()
    assert follower.state.mirror is not mirror
    assert counts_of(follower, "refund") == []


def test_a_deleted_model_is_no_longer_shown(teacher, follower):
    teacher.writer.client.delete(*teacher.writer.client.keys(f"{teacher.writer.prefix}*"))
    follower.step()
    assert (follower.state.status, follower.state.mirror) == ("no_model", None)


def test_changes_read_just_before_an_outage_are_not_lost(teacher, follower, monkeypatch):
    def read_and_fail():
        Reader.changes(follower.reader)
        raise RedisUnavailable("gone")

    teacher.teach([{"text": "refund now", "label": "tech"}])
    with monkeypatch.context() as patch:
        patch.setattr(follower.reader, "changes", read_and_fail)
        follower.step()
    assert follower.state.status == "unavailable"
    follower.step()
    assert counts_of(follower, "refund") == [{"billing": 2, "tech": 1}]


def test_a_copy_full_of_dead_values_is_replaced(teacher, follower, monkeypatch):
    mirror = follower.state.mirror
    monkeypatch.setattr("streambayes.ui.mirror.is_sparse", lambda model: True)
    teacher.teach(THREE_TICKETS)
    follower.step()
    assert follower.state.mirror is not mirror
    assert counts_of(follower, "refund") == [{"billing": 4}]


def test_remembered_ids_are_never_loaded(teacher, redis_url, name):
    teacher.writer.client.set(f"{teacher.writer.prefix}remembered", "reading this as a hash would fail")
    with closing(Reader(redis_url, name)) as reader:
        follower = Follower(reader)
        follower.step()
    assert follower.state.status == "ready"
