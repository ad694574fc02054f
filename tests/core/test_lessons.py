"""Workers that pass their labeled events on."""

import pytest

from streambayes.core import lessons
from streambayes.core.draining import drain
from streambayes.core.lessons import Lessons
from tests.core.feeding import Fed
from tests.worker.job import tickets

SURPRISE = [{"text": "w0 w1 w2", "channel": "chat", "label": "tech"}, {"text": "w0 w1"}]


def worker(events):
    """Each starts from the same model, and has just written what it learned from these."""
    fed = Fed(tickets(300))
    fed.classifier.lessons = Lessons(fed.classifier.model)
    fed.passed_on = fed.feed(events).classifier.lessons.drain()
    drain(fed.classifier.model)
    return fed


def change_from_studying(listener, passed_on):
    listener.classifier.lessons.study(passed_on)
    return drain(listener.classifier.model)


def test_a_lesson_steps_the_weights_as_the_event_itself_would_and_counts_nothing():
    change = change_from_studying(worker(tickets(3)), worker(SURPRISE).passed_on)
    assert change.weights == drain(worker(tickets(3)).feed(SURPRISE).classifier.model).weights
    assert "text=w0" in change.weights
    assert (change.counts, change.classes, change.totals) == ({}, {}, {})


def test_a_worker_does_not_study_its_own_lessons():
    learner = worker(SURPRISE)
    assert not change_from_studying(learner, learner.passed_on)


def test_a_worker_that_is_not_learning_does_not_study():
    assert not change_from_studying(worker([]), worker(SURPRISE).passed_on)


@pytest.mark.parametrize("limit", ["GROWN_EVENTS", "_MOST_VALUES"])
def test_a_grown_model_or_a_large_change_passes_nothing_on(monkeypatch, limit):
    assert worker(SURPRISE).passed_on
    monkeypatch.setattr(lessons, limit, 3)
    assert not worker(SURPRISE).passed_on
