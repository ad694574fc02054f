"""Ageing, the size limit, and copies of a model."""

import random

import pytest

from streambayes.core.absorbing import absorb, load, take_back
from streambayes.core.compacting import compact
from streambayes.core.draining import drain, dump
from streambayes.core.snapshot import Snapshot
from tests.core.feeding import Fed


def stream(size, seed=0):
    chance = random.Random(seed)
    for number in range(size):
        label = number // 40 % 3 if number % 500 < 200 else chance.randrange(3)  # some labels come in runs
        words = [f"w{int(chance.paretovariate(0.6)) + label}" for _ in range(5)]
        event = {
            "id": chance.randrange(size),
            "text": " ".join(words),
            "n": chance.gauss(label, 2),
            "trace": f"t{number}",
        }
        yield event | ({"label": f"c{label}"} if chance.random() < 0.7 else {})


SETTINGS = [{}, {"half_life": 1000}, {"max_counts": 3000}, {"remember": "1h", "half_life": 1000}, {"alpha": 0}]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_batch_size_changes_nothing(settings):
    one, *others = (Fed(stream(3200), batch_size, **settings) for batch_size in (1, 77, 10_000))
    for other in others:
        assert other.predictions == one.predictions
        assert other.snapshot == one.snapshot
        assert other.totals == one.totals


@pytest.mark.parametrize("settings", SETTINGS[:3], ids=str)
def test_a_model_goes_on_from_its_snapshot_as_if_it_had_never_stopped(settings):
    events = list(stream(4000))
    whole, first = Fed(events, **settings), Fed(events[:2100], **settings)
    second = Fed(start=first.snapshot, **settings)
    second.lines = first.lines
    assert first.predictions + second.feed(events[2100:]).predictions == whole.predictions


def test_halving_keeps_whole_numbers_and_half_of_the_ones():
    events = [{"unique": f"u{n}", "same": "x", "label": "a"} for n in range(1000)]
    assert Fed(events[:999], half_life=1000).snapshot.classes == {"a": 999}
    fed = Fed(events, half_life=1000)
    assert (fed.snapshot.classes, fed.snapshot.counts["a"]["same=x"]) == ({"a": 500}, 500)
    assert len(fed.snapshot.counts["a"]) == pytest.approx(500, abs=50)
    fed.feed([{"same": "x", "label": "a"}] * 1000)
    assert len(fed.snapshot.counts["a"]) == pytest.approx(250, abs=45)


def test_past_the_limit_the_largest_field_loses_its_rarest_values(caplog):
    events = [{"trace": f"t{n}" if n % 5 else "usual", "shop": f"s{n % 300}", "label": n % 2} for n in range(20_000)]
    limited, unlimited = Fed(events, max_counts=2000).snapshot, Fed(events).snapshot
    assert 1300 < sum(map(len, limited.counts.values())) <= 2000
    assert limited.classes == unlimited.classes
    for label, counts in unlimited.counts.items():
        assert {name: n for name, n in counts.items() if not name.startswith("trace=t")}.items() <= limited.counts[
            label
        ].items()
    assert {name for name in limited.weights if name.startswith("trace=")} <= {
        *limited.counts["0"],
        *limited.counts["1"],
    }
    assert "'trace'" in caplog.text


def test_ever_new_keys_are_bounded(caplog):
    fed = Fed({"seen": {f"k{n}": "x"}, "shop": f"s{n % 7}", "label": n % 2} for n in range(45_000))
    names = [name for counts in fed.snapshot.counts.values() for name in counts]
    assert len(names) < 10_020
    assert len(fed.classifier.model.bags) < 33_000
    assert sum(n for name, n in fed.snapshot.counts["0"].items() if name.startswith("shop=")) == 22_500
    assert "'seen.*'" in caplog.text


def test_classifying_never_changes_the_model():
    fed = Fed(stream(500))
    before, values = fed.snapshot, len(fed.classifier.model.vocabulary)
    fed.feed({"text": f"new{n} w1", "n": n} for n in range(500))
    assert (fed.snapshot, len(fed.classifier.model.vocabulary)) == (before, values)


@pytest.mark.parametrize("settings", [{"half_life": 1000}, {"max_counts": 3000, "fields": {"pairs": True}}], ids=str)
def test_compacting_changes_no_result(settings):
    events = [event | {f"key{number % 900}": "x"} for number, event in enumerate(stream(6000))]
    whole, fed = Fed(events, **settings), Fed(events[:3000], **settings)
    model, before, values = fed.classifier.model, fed.snapshot, len(fed.classifier.model.vocabulary)
    compact(model)
    assert (fed.snapshot.counts, fed.snapshot.reservoir) == (before.counts, before.reservoir)
    assert len(model.vocabulary) < values
    assert fed.feed(events[3000:]).predictions == whole.predictions
    assert model.state["live_fields"] == whole.classifier.model.state["live_fields"]


def test_totals_from_elsewhere_go_under_what_is_not_yet_written():
    model = Fed([{"f": "x", "label": "a"}] * 2).classifier.model
    absorb(model, Snapshot(counts={"a": {"f=x": 5}}, classes={"a": 5}))
    assert (dump(model).counts, drain(model).counts) == ({"a": {"f=x": 7}}, {"a": {"f=x": 2}})


def test_taking_a_change_back_restores_the_counts():
    fed = Fed(stream(600))
    model, before = fed.classifier.model, fed.snapshot
    drain(model)
    fed.feed(stream(600, seed=1))
    take_back(model, drain(model))
    assert (fed.snapshot.counts, fed.snapshot.classes, fed.snapshot.totals) == (
        before.counts,
        before.classes,
        before.totals,
    )
    assert not drain(model).counts


def test_a_first_change_is_the_whole_model():
    fed = Fed(stream(1500))
    assert dump(load(fed.classifier.settings, drain(fed.classifier.model))) == fed.snapshot
