"""The speed benchmarks run, and refuse wrong work. Nothing here judges a speed."""

import gzip
import json

import pytest

from benchmarks.speed import throughput
from benchmarks.speed.plan import Plan
from benchmarks.speed.race import check
from benchmarks.speed.servers import Servers
from streambayes.errors import SettingsError, StreambayesError


@pytest.fixture
def workload(tmp_path):
    rows = [
        {"text": f"my {thing} number {n} is late", "label": thing} for thing in ("card", "parcel") for n in range(20)
    ]
    (tmp_path / "late-things.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return Plan(tmp_path, workloads=["late-things-10"]).workloads_or([], [])[0]


def published(*ids, probabilities=(("a", 0.75), ("b", 0.25))):
    prediction = {"label": "a", "confidence": 0.75, "probabilities": dict(probabilities)}
    return [json.dumps({"id": each, **prediction}).encode() for each in ids]


def test_the_worker_and_a_peer_race_on_real_servers(kafka, redis_url):
    plan = Plan(only=["streambayes-confluent", "sklearn"], workloads=["sms-90"], events=3000, cap=60)
    [table] = throughput.measure(Servers(kafka, redis_url), plan)
    assert table.failures == []
    assert [(run["contestant"], run["taken"]) for run in table.runs] == [
        ("streambayes-confluent", 3000),
        ("sklearn", 3000),
    ]
    assert all(run["accuracy"] > 0.8 for run in table.runs)
    assert "| streambayes, confluent-kafka |" in table.markdown()


def test_a_repeated_stream_repeats_no_text(workload):
    assert len({event["text"] for event in workload.events(3000)}) == 3000


def test_spliced_texts_keep_to_their_class(workload):
    other = {"card": "parcel", "parcel": "card"}
    assert not any(other[label] in event["text"] for event, label in workload.examples(3000))


def test_every_contestant_gets_the_same_events(workload):
    assert list(workload.values(500)) == list(workload.values(500))


def test_a_workload_withholds_its_share_of_labels(workload):
    withheld = {}
    unlabeled = [event["id"] for event in workload.events(3000, withheld) if "label" not in event]
    assert unlabeled == list(withheld)
    assert len(unlabeled) == pytest.approx(2700, abs=60)


def test_predictions_are_scored_against_the_withheld_labels():
    assert check(published(1, 4), {1: "a", 4: "b"}, classes=2) == 0.5


@pytest.mark.parametrize(
    "values",
    [published(1), published(1, 4, 4), published(1, 2), published(1, 4, probabilities=[("a", 1)])],
    ids=["missing", "doubled", "for another event", "not whole"],
)
def test_wrong_predictions_fail_the_run(values):
    with pytest.raises(StreambayesError, match="predictions"):
        check(values, {1: "a", 4: "b"}, classes=2)


def test_an_unknown_contestant_is_refused_with_the_choices():
    with pytest.raises(SettingsError, match="no quux; choose from quix, vw"):
        Plan(only=["quux"]).among(["quix", "vw"])
