"""Workers that pass their labeled events on."""

import json

import pytest

from streambayes.core import lessons
from streambayes.core.draining import drain, dump
from streambayes.core.lessons import Lessons
from tests.core.feeding import Fed
from tests.worker.job import tickets


def worker():
    """Each starts from the same model, all of it stored."""
    fed = Fed(tickets(300))
    drain(fed.classifier.model)
    fed.classifier.lessons = Lessons(fed.classifier.model)
    return fed


def news_of(fed):
    change = drain(fed.classifier.model, as_totals=True)
    change.lessons, change.totals["labels"] = fed.classifier.lessons.drain(), fed.classifier.model.stored_labels
    return change


def weights(fed):
    return {name: json.loads(text) for name, text in fed.snapshot.weights.items()}


SURPRISE = [{"text": "w0 w1 w2", "channel": "chat", "label": "tech"}, {"text": "w0 w1"}]


def test_a_lesson_steps_the_weights_as_it_did_the_learners_and_leaves_nothing_to_write():
    learner, listener = worker().feed(SURPRISE), worker()
    before, news = listener.snapshot, news_of(learner)
    listener.classifier.lessons.study(news)
    assert listener.snapshot.weights != before.weights
    assert weights(listener) == weights(learner)
    assert (dump(listener.classifier.model).counts, news.weights) == (before.counts, {})
    assert not drain(listener.classifier.model)


def test_a_worker_does_not_study_its_own_lessons():
    learner = worker().feed(SURPRISE)
    before = weights(learner)
    learner.classifier.lessons.study(news_of(learner))
    assert weights(learner) == before


@pytest.mark.parametrize("limit", ["GROWN_EVENTS", "_MOST_VALUES"])
def test_a_grown_model_or_a_large_change_passes_on_only_its_weights(monkeypatch, limit):
    monkeypatch.setattr(lessons, limit, 3)
    news, listener = news_of(worker().feed(SURPRISE)), worker()
    before = weights(listener)
    listener.classifier.lessons.study(news)
    assert (news.lessons, weights(listener)) == ({}, before)
    assert news.weights
