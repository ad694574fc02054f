import json
import random

import pytest

from streambayes.core.leaks import columns_of
from streambayes.core.standalone import Standalone
from streambayes.settings import Settings
from streambayes.worker.watch import Watch


@pytest.fixture
def warnings(caplog):
    def watch(events, batch_size=100):
        classifier, watch = Standalone(Settings()), Watch()
        values = [json.dumps(event).encode() for event in events]
        for start in range(0, len(values), batch_size):
            part = values[start : start + batch_size]
            for _, outcome in classifier.feed("events", range(len(part)), part):
                watch.see(outcome, classifier)
        return [message for message in caplog.messages if not message.startswith("drift")]

    return watch


def labeled(count, extra):
    chance = random.Random(0)
    labels = chance.choices(["billing", "tech"], k=count)
    return [{"channel": chance.choice("abc"), "label": label, **extra(label, chance)} for label in labels]


def closed(label, chance):
    return {"closed": {"by": f"secret {label if chance.random() < 0.8 else 'desk'} team"}}


@pytest.mark.parametrize("batch_size", [1, 1000])
def test_a_strong_field_that_unlabeled_events_lack_is_reported_once(warnings, batch_size):
    events = [each for event in labeled(600, closed) for each in (event, {"channel": "a"})]
    [message] = warnings(events, batch_size)
    assert "'closed.by'" in message
    assert "fields.ignore" in message
    assert "secret" not in message


def test_it_is_reported_when_live_events_follow_a_sorted_backfill(warnings):
    backfill = sorted(labeled(20_000, closed), key=lambda event: event["label"])
    assert len(warnings(backfill + [{"channel": "a"}] * 10)) == 1


def test_a_field_that_says_nothing_is_not_reported(warnings):
    events = labeled(600, lambda _, chance: {"reviewer": chance.choice("xyz")})
    assert warnings(events + [{"channel": "a"}] * 100) == []


def test_a_strong_field_that_all_events_have_is_not_reported(warnings):
    events = labeled(600, closed)
    assert warnings(events + [event | {"label": None} for event in events]) == []


def test_a_field_is_all_its_bags_but_no_pair_of_fields():
    features = b"a#1=5\na#2=5\n\tab=x y\nc%23=z\na=9\na#and#c%23=5#z\n"
    assert columns_of([("l", features)]) == {
        "a": [("l", b"a#1=5\na#2=5\na=9\n")],
        "ab": [("l", b"\tab=x y\n")],
        "c#": [("l", b"c%23=z\n")],
    }


def test_a_stream_with_no_labels_is_reported_once(warnings):
    [message] = warnings([{"channel": "a", "queue": "tech"}] * 50, batch_size=3)
    assert "is label_field right?" in message
