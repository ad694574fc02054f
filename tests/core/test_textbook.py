"""Expected numbers come from hand arithmetic, scikit-learn and River."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import naive_bayes
from sklearn.naive_bayes import CategoricalNB, MultinomialNB

from tests.core.feeding import TICKETS, Fed

VISITS = """chrome yahoo us good, chrome slashdot us bad, chrome slashdot uk good, explorer google us good,
explorer slashdot ca good, firefox google ca bad, firefox yahoo uk good, firefox slashdot us good,
firefox slashdot us bad, firefox slashdot uk bad, opera slashdot ca good, opera yahoo uk bad, opera yahoo uk bad"""


def close(probabilities):
    return pytest.approx(probabilities, abs=1e-6)


def labeled(field, *pairs):
    return [{field: value, "label": label} for value, label in pairs]


@pytest.mark.parametrize(
    ("learned", "event", "label", "probability"),
    [
        (TICKETS, {"text": "Refund!", "label": None}, "billing", 14 / 17),
        (TICKETS, {"text": "Refund, LOGIN!"}, "billing", 49 / 76),
        (TICKETS, {"text": "refund za zb zc zd ze zf zg"}, "billing", 14 / 17),
        ([*TICKETS, {"text": "parcel late", "label": "shipping"}], {"text": "parcel"}, "shipping", 22 / 51),
        (labeled("n", *[(9.99, "a")] * 3, (5, "b"), (-40, "b"), (90, "b")), {"n": 9.99}, "a", 4 / 5),
        (labeled("n", (-12.5, "coffee"), ("900", "rent")), {"n": "-12.50"}, "coffee", 2 / 3),
        (labeled("code", (4010, "auth"), (4014, "quota")), {"code": 4014}, "quota", 2 / 3),
        (labeled("channel", ("email", 0), ("email", "0"), ("chat", False)), {"channel": "email"}, "0", 9 / 11),
        (labeled("text", ("возврат", "a"), ("сбой", "b")), {"text": "ВОЗВРАТ"}, "a", 2 / 3),
        (labeled("note", ("退款", "a"), ("崩溃", "b")), {"note": "请退款给我"}, "a", 4 / 5),
        ([*labeled("log", ({"a": "x"}, "page")), *labeled("log.a", ("y", "drop"))], {"log.a": "x"}, "page", 2 / 3),
        (
            [{"a=b": "c", "label": "x:y"}, {"a=b": "d", "a": "b=c", "label": "x"}, {"a": "e", "label": "x:y"}],
            {"a=b": "c"},
            "x:y",
            4 / 5,
        ),
    ],
    ids=[
        *("one word", "two words", "unknown words", "late class", "constant number", "number in a string"),
        *("close codes", "zero and false", "cyrillic", "han", "dotted key", "names do not collide"),
    ],
)
def test_worked_by_hand(learned, event, label, probability):
    prediction = Fed([*learned, event]).last
    assert (prediction["label"], prediction["confidence"]) == (label, close(probability))


def test_the_thirteen_visits():
    visits = [{"visit": words[:3], "label": words[3]} for words in map(str.split, VISITS.split(","))]
    asked = [{"visit": ["opera", "slashdot", "uk"]}, {"visit": ["opera", "ND", "uk"]}]
    fed = Fed([*visits, *asked], fields={"positional": ["visit"], "missing": ["ND"]})
    assert [each["probabilities"]["good"] for each in fed.predictions] == close([189 / 541, 21 / 65])


def test_a_list_inside_an_envelope():
    events = [(["vip", "card"], "billing"), (["ios"], "tech"), (["card"], None)]
    wrapped = [{"type": "ticket", "data": {"ticket": {"tags": tags}, "queue": queue}} for tags, queue in events]
    assert Fed(wrapped, label_field="queue", fields={"root": "data"}).last["probabilities"]["billing"] == close(8 / 13)


def test_a_prediction_in_full():
    assert Fed([*TICKETS, {"id": "q1", "text": "refund"}], evidence=3).last == {
        "id": "q1",
        "label": "billing",
        "confidence": 0.823529,
        "probabilities": {"billing": 0.823529, "tech": 0.176471},
        "model": "default",
        "learned": 3,
        "source": {"file": "test", "line": 3},
        "evidence": [{"value": "text=refund", "contribution": 0.847298}],  # ln((3/9) / (1/7))
    }


def test_a_model_with_fewer_than_two_classes_abstains():
    fed = Fed([{"text": "refund"}, TICKETS[0], {"text": "refund"}])
    assert [(each["label"], each["reason"]) for each in fed.predictions] == [(None, "untrained")] * 2


@pytest.mark.parametrize("constant", [{}, {"channel": "email"}, {"channel": "web form"}, {"version": 2}])
def test_unknown_values_and_constant_fields_are_no_evidence(constant):
    prediction = Fed([event | constant for event in [*TICKETS, {"text": "zebra quartz"}]]).last
    assert (prediction["label"], prediction["reason"]) == (None, "no_evidence")
    assert prediction["probabilities"] == close({"billing": 2 / 3, "tech": 1 / 3})


@pytest.mark.parametrize(
    ("rules", "label", "reason", "confidence"),
    [
        ({"min_confidence": 0.7}, None, "low_confidence", 49 / 76),
        ({"min_confidence": 0.7, "thresholds": {"tech": 0.3}}, "tech", None, 27 / 76),
        ({"thresholds": {"tech": 0.3, "billing": 0.6}}, "billing", None, 49 / 76),
        ({"thresholds": {"tech": 0.4}}, "billing", None, 49 / 76),
    ],
)
def test_confidence_and_thresholds(rules, label, reason, confidence):
    prediction = Fed([*TICKETS, {"text": "refund login"}], **rules).last
    assert (prediction["label"], prediction.get("reason"), prediction["confidence"]) == (
        label,
        reason,
        close(confidence),
    )


def test_the_ten_likeliest_are_shown_with_ties_by_name():
    learned = labeled("f", *[("x", name) for name in "lkjihgfedcba"], ("y", "z"), ("x", "k"))
    assert list(Fed([*learned, {"f": "x"}]).last["probabilities"]) == list("kabcdefghi")


def test_without_smoothing_a_zero_count_scores_a_ten_millionth():
    billing, tech = 2 / 3 * 2 / 4 * 1e-7, 1 / 3 * 1e-7 * 1 / 2
    assert Fed([*TICKETS, {"text": "refund login"}], alpha=0).last["confidence"] == close(billing / (billing + tech))


def test_a_very_long_text_does_not_underflow():
    assert Fed([*TICKETS, {"text": "login " * 100_000}]).last["probabilities"] == {"tech": 1, "billing": 0}


ALPHAS = st.sampled_from([0.01, 0.5, 1.0, 3.0])
CLASSES = st.sampled_from("abcd")
WORDS = st.lists(st.sampled_from(["red", "green", "blue", "cat", "dog", "über"]), min_size=1, max_size=8)


def two_classes(rows):
    return len({label for _, label in rows}) > 1


@settings(max_examples=50)
@given(st.lists(st.tuples(st.tuples(*[st.integers(0, 3)] * 3), CLASSES), max_size=40).filter(two_classes), ALPHAS)
def test_categories_equal_categorical_nb(rows, alpha):
    seen = [sorted({row[column] for row, _ in rows}) for column in range(3)]
    table = [[seen[column].index(cell) for column, cell in enumerate(row)] for row, _ in rows]
    oracle = CategoricalNB(alpha=alpha).fit(table, [label for _, label in rows])
    events = [{f"f{column}": f"v{cell}" for column, cell in enumerate(row)} for row in table]
    learned = [event | {"label": label} for event, (_, label) in zip(events, rows, strict=True)]
    fed = Fed([*learned, *events], alpha=alpha, scoring="textbook")
    for prediction, expected in zip(fed.predictions, oracle.predict_proba(table), strict=True):
        assert prediction["probabilities"] == close(dict(zip(oracle.classes_, expected, strict=True)))


@settings(max_examples=50)
@given(st.lists(st.tuples(WORDS, CLASSES), max_size=20).filter(two_classes), st.sampled_from([1, 60]), ALPHAS)
def test_text_equals_both_multinomial_nbs(rows, repeats, alpha):
    vocabulary = sorted({word for words, _ in rows for word in words})
    table = [[words.count(word) for word in vocabulary] for words, _ in rows]
    scikit = MultinomialNB(alpha=alpha).fit(table * repeats, [label for _, label in rows] * repeats)
    river = naive_bayes.MultinomialNB(alpha=alpha)
    for words, label in rows * repeats:
        river.learn_one(Counter(words), label)
    learned = [{"text": " ".join(words), "label": label} for words, label in rows] * repeats
    fed = Fed([*learned, *({"text": " ".join(words)} for words, _ in rows)], alpha=alpha, scoring="textbook")
    for prediction, expected, (words, _) in zip(fed.predictions, scikit.predict_proba(table), rows, strict=True):
        assert prediction["probabilities"] == close(dict(zip(scikit.classes_, expected, strict=True)))
        assert prediction["probabilities"] == close(river.predict_proba_one(Counter(words)))
