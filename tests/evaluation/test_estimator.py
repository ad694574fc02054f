import copy
import doctest
import json
import math
import pickle
import random
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from river import checks, evaluate, feature_extraction, metrics, naive_bayes

from streambayes import NaiveBayes, estimator
from streambayes.core.draining import dump
from streambayes.core.snapshot import Snapshot
from streambayes.core.standalone import Standalone
from streambayes.core.stored_settings import meta_of
from streambayes.errors import BadEvent, SettingsError
from streambayes.exports import write_export
from streambayes.settings import resolve
from streambayes.store import Writer


def stream(count, classes=3, seed=0):
    chance = random.Random(seed)
    for number in range(count):
        label = chance.randrange(classes)
        words = [f"w{label if chance.random() < 0.4 else chance.randrange(500)}" for _ in range(6)]
        yield {"id": number, "text": " ".join(words), "user": {"age": chance.gauss(30 + label, 3)}}, label


def taught(model, rows):
    for x, y in rows:
        model.learn_one(x, y)
    return model


def pipeline_of_the_worker(settings, rows, questions):
    """Returns the model, and the questions' probabilities."""
    classifier = Standalone(resolve(settings))
    values = [json.dumps(each).encode() for each in [*(x | {"label": y} for x, y in rows), *questions]]
    outcomes = [outcome for _, outcome in classifier.feed("events", range(len(values)), values)]
    snapshot = dump(classifier.model)
    snapshot.meta = meta_of(classifier.settings)
    return snapshot, [prediction.probabilities for outcome in outcomes for prediction in outcome.predictions]


def assert_agrees(model, questions, expected):
    for x, probabilities in zip(questions, expected, strict=True):
        ours = {str(label): chance for label, chance in model.predict_proba_one(x).items()}
        assert ours == pytest.approx(probabilities, abs=1e-6)


QUESTIONS = [x for x, _ in stream(20, seed=1)] + [{"unknown": 1}]


def test_it_passes_rivers_checks():
    checks.check_estimator(NaiveBayes())


def test_the_examples_in_the_docs_hold():
    page = Path(__file__).parents[2] / "docs" / "python.md"
    for results in doctest.testfile(str(page), module_relative=False), doctest.testmod(estimator):
        assert results.attempted
        assert not results.failed


@pytest.mark.parametrize(
    "settings", [{}, {"half_life": 1000}, {"max_counts": 1000}, {"alpha": 0.1, "fields": {"ignore": ["user"]}}]
)
def test_it_learns_what_the_worker_learns(settings):
    rows = list(stream(2300))
    _, expected = pipeline_of_the_worker(settings, rows, QUESTIONS)
    assert_agrees(taught(NaiveBayes(**settings), rows), QUESTIONS, expected)


def test_it_loads_an_export_with_its_settings(tmp_path):
    questions = [{"data": x} for x in QUESTIONS]
    rows = [({"data": x | {"label": y}}, y) for x, y in stream(300)]
    snapshot, expected = pipeline_of_the_worker({"alpha": 0.5, "fields": {"root": "data"}}, rows, questions)
    write_export(tmp_path / "model.json", snapshot)
    assert_agrees(NaiveBayes.from_export(tmp_path / "model.json"), questions, expected)
    assert NaiveBayes.from_export(tmp_path / "model.json", labels=range(3)).predict_proba_one({"data": {}}).keys() == {
        0,
        1,
        2,
    }


def test_it_loads_from_redis(redis_url, name):
    snapshot, expected = pipeline_of_the_worker({"alpha": 0.5}, stream(300), QUESTIONS)
    with closing(Writer(redis_url, name)) as writer, writer.lease():
        writer.load(everything=True)
        writer.write(Snapshot().change_to(snapshot))
    assert_agrees(NaiveBayes.from_redis(redis_url, name), QUESTIONS, expected)


@pytest.mark.parametrize(
    "duplicate", [lambda model: pickle.loads(pickle.dumps(model)), lambda model: model.clone(include_attributes=True)]
)
def test_a_copy_goes_on_learning_as_the_original_does(duplicate):
    rows = sorted(stream(2400), key=lambda row: row[1])
    original = taught(NaiveBayes(half_life=1000), rows[:1234])
    twin = taught(duplicate(original), rows[1234:])
    taught(original, rows[1234:])
    for x in QUESTIONS:
        assert twin.predict_proba_one(x) == pytest.approx(original.predict_proba_one(x))


def test_every_class_has_a_probability():
    probabilities = taught(NaiveBayes(), stream(500, classes=30)).predict_proba_one(QUESTIONS[0])
    assert probabilities.keys() == set(range(30))
    assert sum(probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("labels", [(True, False), (1, 2.5), (("a", 1), ("a", 2)), tuple(Enum("Kind", "A B"))])
def test_labels_come_back_as_they_were_given(labels):
    model = taught(NaiveBayes(), zip([{"x": "p"}, {"x": "q"}], labels, strict=True))
    assert model.predict_one({"x": "q"}) is labels[1]


@pytest.mark.parametrize(
    ("given", "as_json"),
    [
        (
            {"a": np.int64(5), "b": np.float32(0.35), "c": np.True_, "d": np.str_("x")},
            {"a": 5, "b": 0.35, "c": True, "d": "x"},
        ),
        ({0: "x", ("new", "york"): 1.5}, {"0": "x", "new york": 1.5}),
        ({"a": (1, 2), "b": {"y", "x"}, "c": np.array([1.5, 2])}, {"a": [1, 2], "b": ["x", "y"], "c": [1.5, 2]}),
        ({"a": Decimal("12.50"), "b": {"c": Decimal(3)}}, {"a": 12.5, "b": {"c": 3}}),
        ({"a": datetime(2020, 1, 2, 3, 4), "b": date(2020, 1, 2)}, {"a": "2020-01-02T03:04:00", "b": "2020-01-02"}),
        ({"a": pd.NA, "b": pd.NaT, "c": np.nan, "d": b"x"}, {"d": "x"}),
        (pd.Series({"a": 1, "b": "x"}), {"a": 1, "b": "x"}),
    ],
)
def test_python_objects_are_read_as_their_json_would_be(given, as_json):
    ours, expected = NaiveBayes().explain_one(given).ignored, NaiveBayes().explain_one(as_json).ignored
    assert expected
    assert ours == expected


def test_the_callers_event_is_left_as_it_is():
    event = {"id": 1, "meta": {"label": "a", "x": [1, 2]}}
    before, model = copy.deepcopy(event), NaiveBayes(label_field="meta.label")
    model.learn_one(event, "a")
    assert {value.field for value in model.explain_one(event).values} <= {"meta.x.0", "meta.x.1"}
    assert event == before


def test_a_bag_of_words_is_counted_as_rivers_multinomial_model_does():
    rows = [(x["text"], y) for x, y in stream(200)]
    ours = taught(feature_extraction.BagOfWords() | NaiveBayes(scoring="textbook"), rows)
    rivers = taught(feature_extraction.BagOfWords() | naive_bayes.MultinomialNB(), rows)
    assert ours.predict_proba_one("w0 w0 w1") == pytest.approx(rivers.predict_proba_one("w0 w0 w1"))


def test_a_sparse_frame_of_counts_is_learned_as_its_rows_are():
    texts, labels = zip(*((x["text"], y) for x, y in stream(100)), strict=True)
    one = taught(feature_extraction.BagOfWords() | NaiveBayes(), zip(texts, labels, strict=True))
    many = feature_extraction.BagOfWords() | NaiveBayes()
    many.learn_many(pd.Series(texts), pd.Series(labels))
    assert many.predict_proba_many(pd.Series(["w0 w1 w1"])).iloc[0].to_dict() == pytest.approx(
        one.predict_proba_one("w0 w1 w1")
    )


def test_small_whole_numbers_in_a_table_stay_numbers():
    rows = [({"rooms": 1}, "flat"), ({"floors": 1}, "house"), *[({"rooms": 1, "floors": 2}, "flat")] * 20]
    assert {value.field for value in taught(NaiveBayes(), rows).explain_one({"rooms": 1}).values} == {"rooms"}


def test_progressive_validation_scores_it():
    assert evaluate.progressive_val_score(stream(500), NaiveBayes(), metrics.Accuracy()).get() > 0.85


def test_it_abstains_only_when_asked_to():
    rows = [({"x": "p"}, "a"), ({"x": "p"}, "a"), ({"x": "q"}, "b")]
    assert NaiveBayes().predict_one({"x": "p"}) is None
    assert taught(NaiveBayes(), rows).predict_one({"x": "new"}) == "a"
    careful = taught(NaiveBayes(min_confidence=0.8), rows)
    answers = careful.predict_many(pd.DataFrame({"x": ["p", "q", "new"]}, index=[7, 8, 9]))
    assert answers.to_dict() == {7: "a", 8: None, 9: None}


def test_thresholds_take_the_callers_labels():
    rows = [({"x": "p"}, False), ({"x": "q"}, True)]
    assert taught(NaiveBayes(thresholds={True: 0.3}), rows).predict_one({"x": "p"}) is True


def test_an_explanation_adds_up_to_the_log_odds():
    model = taught(NaiveBayes(), stream(300))
    why, chances = model.explain_one(QUESTIONS[0]), model.predict_proba_one(QUESTIONS[0])
    odds = chances[int(why.winner)] / chances[int(why.runner_up)]
    assert why.baseline + sum(value.contribution for value in why.values) == pytest.approx(math.log(odds))


@pytest.mark.parametrize(("x", "y"), [("text", "a"), ({"x": 1}, None), ({"x": 1}, math.nan), ({"x": 1}, ["a"])])
def test_bad_input_is_refused_clearly(x, y):
    with pytest.raises(BadEvent):
        NaiveBayes().learn_one(x, y)


def test_a_missing_label_stops_learn_many_before_it_learns():
    model = NaiveBayes()
    with pytest.raises(BadEvent, match="missing"):
        model.learn_many(pd.DataFrame({"x": ["p", "q"]}), pd.Series(["a", None]))
    assert model.predict_proba_one({"x": "p"}) == {}


def test_a_bad_setting_is_named():
    with pytest.raises(SettingsError, match="half_life"):
        NaiveBayes(half_life=5)
