"""Weighted scoring, on generated streams whose true probabilities are known and on scikit-learn's data."""

import math
import random
from operator import itemgetter

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import train_test_split

from streambayes.core.draining import drain
from tests.core.feeding import Fed


def echoes(count, seed=0, trust=0.8):
    """Five fields repeat one witness, who is right with the chance `trust`. Naive Bayes hears five witnesses."""
    chance = random.Random(seed)
    labels = chance.choices("ab", k=count)
    said = [label if chance.random() < trust else "ba"["ab".index(label)] for label in labels]
    return [dict.fromkeys("vwxyz", word) | {"label": label} for word, label in zip(said, labels, strict=True)]


ASKED = dict.fromkeys("vwxyz", "a")


def tickets(count, seed=0):
    """Three classes of unlike size, with many rare words."""
    chance = random.Random(seed)

    def word(label):
        return f"w{label if chance.random() < 0.4 else chance.randrange(3)}x{int(chance.paretovariate(0.7))}"

    labels = chance.choices(range(3), (5, 3, 2), k=count)
    return [{"text": " ".join(word(label) for _ in range(6)), "label": str(label)} for label in labels]


def unlabeled(events):
    return [event | {"label": None} for event in events]


def accuracy(training, held_out, **settings):
    predictions = Fed([*training, *unlabeled(held_out)], **settings).predictions
    return np.mean([ours["label"] == event["label"] for ours, event in zip(predictions, held_out, strict=True)])


def split(data):
    rows = zip(data.data.tolist(), data.target.tolist(), strict=True)
    return train_test_split([{"x": x, "label": str(y)} for x, y in rows], test_size=0.2, random_state=42)


@pytest.mark.parametrize("scoring", ["weighted", "textbook"])
def test_iris(scoring):
    assert accuracy(*split(load_iris()), scoring=scoring) >= 0.9666


@pytest.mark.parametrize(("count", "is_textbook"), [(99, True), (100, False)])
def test_scoring_is_textbook_until_a_hundred_events(count, is_textbook):
    events = [*echoes(count), ASKED]
    assert (Fed(events).last == Fed(events, scoring="textbook").last) == is_textbook


def mean_confidence(events, **settings):
    """Asked again and again, since the weights wander a little around their best."""
    asking = [each for start in range(0, len(events), 50) for each in (*events[start : start + 50], ASKED)]
    return np.mean([each["confidence"] for each in Fed(asking, **settings).predictions[20:]])


def test_fields_that_repeat_each_other_are_not_believed_five_times():
    assert mean_confidence(echoes(10_000), scoring="textbook") > 0.99
    assert mean_confidence(echoes(10_000)) == pytest.approx(0.8, abs=0.015)


def test_sampling_the_small_errors_leaves_high_confidences_true():
    assert mean_confidence(echoes(20_000, trust=0.98)) == pytest.approx(0.98, abs=0.005)


def test_most_events_that_hold_no_surprise_change_no_weight():
    fed, stepped = Fed(echoes(2000, trust=1)), 0
    drain(fed.classifier.model)
    for event in echoes(100, seed=1, trust=1):
        stepped += bool(drain(fed.feed([event]).classifier.model).weights)
    assert stepped < 10


def test_the_weights_still_adapt_after_a_long_stream():
    fed = Fed(echoes(20_000, trust=0.9) * 10).feed([*echoes(1000, seed=1, trust=0.6), ASKED])
    assert fed.last["confidence"] == pytest.approx(0.6, abs=0.06)


def test_a_field_that_says_nearly_nothing_alone_is_used_to_correct_another():
    """A reading is the truth plus an offset. The offset alone hardly bears on the label."""
    chance, events = random.Random(0), []
    for _ in range(11_000):
        offset = chance.choice((0, 1))
        truth = int(chance.random() < 0.48 + 0.04 * offset)
        events.append({"reading": f"r{truth + offset}", "offset": f"o{offset}", "label": str(truth)})
    assert accuracy(events[1000:], events[:1000], scoring="textbook") < 0.8
    assert accuracy(events[1000:], events[:1000]) == 1


def test_pairs_of_fields_learn_what_no_field_says_alone():
    chance = random.Random(0)
    bits = [(chance.choice("pq"), chance.choice("pq")) for _ in range(1200)]
    events = [{"a": a, "b": b, "label": "same" if a == b else "other"} for a, b in bits]
    assert accuracy(events[200:], events[:200]) < 0.8
    assert accuracy(events[200:], events[:200], fields={"pairs": True}) == 1


def in_bursts(events):
    ordered = sorted(events, key=itemgetter("label"))
    bursts = [ordered[start : start + 500] for start in range(0, len(ordered), 500)]
    return [event for burst in random.Random(0).sample(bursts, len(bursts)) for event in burst]


def ending_in_a_run(events):
    last = set([index for index, event in enumerate(events) if event["label"] == "1"][-200:])
    return [events[index] for index in sorted(range(len(events)), key=last.__contains__)]


@pytest.mark.parametrize(
    "reorder",
    [lambda events: sorted(events, key=itemgetter("label")), in_bursts, ending_in_a_run],
    ids=["sorted", "bursts", "last run"],
)
@pytest.mark.parametrize(
    "data", [lambda: (tickets(6000), tickets(2000, seed=1)), lambda: split(load_digits())], ids=["text", "digits"]
)
def test_the_order_of_the_labels_hardly_matters(data, reorder):
    training, held_out = data()
    assert accuracy(reorder(training), held_out) > accuracy(training, held_out) - 0.03


@pytest.fixture(scope="module")
def mixed():
    """Shuffled, then in runs, with questions throughout."""
    events = [*tickets(1200), *sorted(tickets(600, seed=1), key=itemgetter("label"))]
    return [each for event in events for each in (event | {"label": None}, event)]


def test_batch_size_changes_nothing(mixed):
    small, large = Fed(mixed, batch_size=7), Fed(mixed)
    assert (small.predictions, small.snapshot.weights) == (large.predictions, large.snapshot.weights)


@pytest.mark.parametrize("stop", [150, 2000, 2800], ids=["young", "shuffled", "in a run"])
def test_a_model_restored_from_its_snapshot_goes_on_alike(mixed, stop):
    restored = Fed(mixed[stop:], start=Fed(mixed[:stop]).snapshot).predictions
    unbroken = Fed(mixed).predictions[stop // 2 :]
    assert [each["label"] for each in restored] == [each["label"] for each in unbroken]
    assert [each["confidence"] for each in restored] == pytest.approx([each["confidence"] for each in unbroken])


def test_the_contributions_and_the_baseline_add_up_to_the_margin():
    classifier = Fed(
        [event | {"size": len(event["text"])} for event in tickets(500)], fields={"pairs": True}
    ).classifier
    features = classifier.reader.read([{"text": "w0x1 w1x1 w1x2 unknown", "size": 29}]).features
    verdicts = classifier.model.apply([0], [None], features, explain=True)
    [verdict] = verdicts.rows
    best, second = verdict["probabilities"][:2]
    assert verdict["baseline"] + verdicts.shares.sum() == pytest.approx(math.log(best / second))


def test_no_smoothing_leaves_the_weights_sound():
    assert accuracy(tickets(3000), tickets(500, seed=1), alpha=0) > accuracy(tickets(3000), tickets(500, seed=1)) - 0.1
