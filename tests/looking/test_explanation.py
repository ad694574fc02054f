import json
from itertools import islice
from math import log

import pytest
from msgspec.structs import replace
from pytest import approx

from streambayes.core.draining import dump
from streambayes.core.explanation import explain_event
from streambayes.demo.tickets import tickets
from streambayes.errors import BadEvent
from tests.looking.models import TICKETS, feed, trained


def explained(classifier, event):
    return explain_event(classifier.model, json.dumps(event))


def test_contributions_equal_hand_arithmetic():
    found = explained(trained(TICKETS), {"text": "Refund, refund now", "channel": "chat"})

    assert (found.winner, found.runner_up, found.scoring) == ("billing", "tech", "textbook")
    assert found.baseline == approx(log(2))
    assert [(v.field, v.text, v.repeats, v.winner_count, v.runner_up_count, v.contribution) for v in found.values] == [
        ("text", "refund", 2, 2, 0, approx(2 * log((3 / 11) / (1 / 8)))),
        ("channel", "chat", 1, 1, 1, approx(log((2 / 4) / (2 / 3)))),
    ]
    assert [each.text for each in found.ignored] == ["refund refund", "now", "refund now"]


@pytest.mark.parametrize(
    "given", [{}, {"scoring": "textbook"}, {"alpha": 0}, {"fields": {"pairs": True}}, {"min_confidence": 0.999}]
)
def test_the_parts_add_up_and_the_prediction_is_the_workers(given):
    events = [ticket | {"size": len(ticket["text"])} for ticket in islice(tickets(), 330)]
    classifier = trained(events[:300], **given)
    for event in events[300:]:
        found = explained(classifier, event)
        [served] = feed(classifier, [event | {"label": None}])
        assert found.prediction == replace(served, source=None)
        assert found.baseline + sum(each.contribution for each in found.values) == approx(found.margin)
        if (second := served.probabilities[found.runner_up]) > 0.001:
            assert found.margin == approx(log(served.probabilities[found.winner] / second), abs=0.01)


def test_explaining_a_labeled_event_teaches_nothing():
    classifier = trained(TICKETS)
    before = dump(classifier.model)
    found = explained(classifier, {"id": 7, "text": "brand new refund", "label": "sales"})
    assert dump(classifier.model) == before
    assert found.prediction.id == 7
    assert {each.field for each in [*found.values, *found.ignored]} == {"text"}


def test_a_winner_by_threshold_has_a_margin_below_zero():
    found = explained(trained(TICKETS, thresholds={"tech": 0.1}), {"text": "refund"})
    assert (found.winner, found.runner_up) == ("tech", "billing")
    assert found.margin == approx(-log(2 * (3 / 11) / (1 / 8)))


def test_without_evidence_the_prior_is_the_whole_margin():
    found = explained(trained(TICKETS), {"text": "bonjour"})
    assert (found.prediction.reason, found.values) == ("no_evidence", [])
    assert found.margin == found.baseline == approx(log(2))


@pytest.mark.parametrize(("events", "winner"), [([], None), (TICKETS[:1], "billing")])
def test_an_untrained_model_has_no_runner_up(events, winner):
    found = explained(trained(events), {"text": "refund"})
    assert (found.prediction.reason, found.winner, found.runner_up, found.margin) == ("untrained", winner, None, 0)


def test_names_are_unescaped_inside_an_envelope():
    events = [{"data": {"a=b": value, "label": value}} for value in ("50%", "#1")]
    [value] = explained(trained(events, fields={"root": "data"}), {"data": {"a=b": "50%"}}).values
    assert (value.name, value.field, value.text) == ("a%3Db=50%25", "a=b", "50%")


@pytest.mark.parametrize(("text", "cause"), [("{", "not valid JSON"), ("[1]", "not an object")])
def test_a_bad_event_names_its_fault(text, cause):
    with pytest.raises(BadEvent, match=cause):
        explain_event(trained(TICKETS).model, text)
