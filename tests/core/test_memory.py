"""Late, repeated and corrected labels."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streambayes.core.classifier import Batch
from tests.core.feeding import TICKETS, Fed

PARCEL = {"text": "parcel"}


def remembering(*events, **settings):
    return Fed([*TICKETS, *events], remember="1h", **settings)


def deliver(fed, record, time, topic="events"):
    batch = Batch(topic, 0, [time], [json.dumps(record).encode()], [time], only_labels=topic == "labels")
    return fed.classifier.process(batch)


@pytest.mark.parametrize(
    "events",
    [
        [{"id": 7, "text": "parcel late"}, {"id": "7", "label": "shipping"}],
        [{"id": "p1", "label": "shipping"}, {"id": "p1", "text": "parcel late"}],
    ],
    ids=["follows", "overtakes"],
)
def test_a_label_teaches_its_event_which_was_classified_first(events):
    first, second = remembering(*events, PARCEL).predictions
    assert first["reason"] == "no_evidence"
    assert (second["label"], second["confidence"]) == ("shipping", round(22 / 51, 6))


def test_a_correction_applies_once():
    prediction = remembering(*[{"id": "b2", "label": "tech"}] * 3, {"text": "refund"}).last
    assert (prediction["label"], prediction["confidence"]) == ("tech", round(14 / 23, 6))


def test_a_resent_event_changes_nothing():
    assert remembering(TICKETS[0]).snapshot == remembering().snapshot


def test_the_label_topic_gives_only_an_id_and_a_label_and_null_retracts():
    fed = Fed(label_topic="labels", label_topic_id_field="ticket.id", label_topic_label_field="queue")
    deliver(fed, {"id": 1, "f": "x"}, 1)
    deliver(fed, {"ticket": {"id": 1}, "queue": "a", "agent": "z"}, 2, "labels")
    assert fed.snapshot.counts == {"a": {"f=x": 1}}
    assert "no field queue" in deliver(fed, {"ticket": {"id": 1}}, 3, "labels").refused[0]
    assert "no id" in deliver(fed, {"queue": "b"}, 4, "labels").refused[0]
    assert deliver(fed, {"ticket": {"id": 1}, "queue": None}, 5, "labels").predictions == []
    assert (fed.snapshot.counts, fed.snapshot.classes) == ({}, {})


def test_a_label_that_waits_too_long_is_counted_and_teaches_nothing():
    fed = Fed(remember="1s")
    deliver(fed, {"id": 1, "label": "a"}, 0)
    assert fed.totals["waiting_labels"] == 1
    deliver(fed, {"id": 1, "f": "x"}, 1001)
    assert (fed.totals["waiting_labels"], fed.totals["unmatched_labels"], fed.snapshot.counts) == (0, 1, {})


def test_a_late_label_tests_the_prediction_that_was_served():
    moved_on = [{"text": "refund now", "label": "tech"}] * 20
    before = remembering({"id": 9, "text": "refund"}, *moved_on).totals
    after = remembering({"id": 9, "text": "refund"}, *moved_on, {"id": 9, "label": "billing"}).totals
    assert after["correct"] - before["correct"] == 1
    assert after["loss_millionths"] - before["loss_millionths"] == pytest.approx(194156, abs=2)  # -ln(14/17)


def test_a_correction_is_no_test():
    assert remembering({"id": "b2", "label": "tech"}).totals["tested"] == 3


def test_a_correction_after_ageing_takes_only_what_is_left():
    events = [{"id": n, "f": "x", "label": "a"} for n in range(500)]
    others = [{"f": "x", "label": "a"}] * 500
    fed = Fed([*events, *others, *({"id": n, "label": "b"} for n in range(500))], remember="1h", half_life=1000)
    assert fed.snapshot.counts["a"]["f=x"] == pytest.approx(250, abs=40)


RECORDS = st.lists(st.tuples(st.integers(0, 3), st.none() | st.sampled_from("xy"), st.none() | st.sampled_from("ab")))


@given(RECORDS, st.integers())
def test_the_last_label_and_features_win_in_any_order_of_reading(records, seed):
    features, labels = {}, {}
    for event_id, value, label in records:
        features.update({event_id: value} if value else {})
        labels.update({event_id: label} if label or not value else {})
    fed, timed = Fed(label_topic="labels"), list(enumerate(records))
    random.Random(seed).shuffle(timed)
    for time, (event_id, value, label) in timed:
        deliver(fed, {"id": event_id, "f": value, "label": label}, time, "events" if value else "labels")
    counted = {(label, name[2:]): n for label, counts in fed.snapshot.counts.items() for name, n in counts.items()}
    assert counted == Counter((labels[each], features[each]) for each in features if labels.get(each))
