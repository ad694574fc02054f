import json
import random

import numpy as np
import pytest
from click.testing import CliRunner
from river.drift import ADWIN
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from streambayes import NaiveBayes
from streambayes.cli import main


def tickets(count, classes=3, seed=0, noise=0.7):
    chance = random.Random(seed)

    def ticket(label):
        words = [f"w{chance.randrange(classes) if chance.random() < noise else label}" for _ in range(6)]
        return {"text": " ".join(words), "label": f"c{label}"}

    return [ticket(chance.randrange(classes)) for _ in range(count)]


def with_field(events, name, value_of):
    return [event | {"channel": "web", name: value_of(number, event)} for number, event in enumerate(events)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(events, *flags, test=None):
        for name, rows in ("a.jsonl", events), ("b.jsonl", test or []):
            (tmp_path / name).write_text("".join(f"{row if type(row) is str else json.dumps(row)}\n" for row in rows))
        flags = [*flags, "--test", "b.jsonl"] if test is not None else flags
        return CliRunner().invoke(main, ["evaluate", "a.jsonl", *flags], catch_exceptions=False)

    return run


@pytest.fixture
def report(run):
    return lambda events, *flags, test=None: json.loads(run(events, "--json", *flags, test=test).stdout)


def kinds(report):
    return [(finding["kind"], finding["field"]) for finding in report["findings"]]


def one_by_one(events, **settings):
    """Each event's probabilities, from before it was learned."""
    model = NaiveBayes(**settings)
    for event in events:
        yield model.predict_proba_one(event)
        model.learn_one(event, event["label"])


def test_a_small_file_gives_the_figures_worked_out_by_hand(report):
    found = report([{"x": x, "label": label} for x, label in ("pa", "qb", "pa", "pb")])
    # The first two are untrained. Then P(a) = (2/3) / (2/3 + 1/3), and P(b) = (1/3 * 1/3) / (1/9 + 2/3 * 3/4).
    assert (found["events"], found["accuracy"], found["abstained"]) == (4, 0.25, 2)
    assert found["log_loss"] == pytest.approx(-np.log([2 / 3, 2 / 11]).mean(), abs=1e-6)
    assert found["calibration_error"] == pytest.approx((1 / 3 + 9 / 11) / 2)


@pytest.mark.parametrize("classes", [2, 40])
def test_held_out_figures_equal_scikit_learns(report, classes):
    train, test = tickets(1000, classes), tickets(400, classes, seed=1)
    words = CountVectorizer()
    oracle = MultinomialNB().fit(words.fit_transform(e["text"] for e in train), [e["label"] for e in train])
    truths, counts = [e["label"] for e in test], words.transform(e["text"] for e in test)
    found = report(train, "--scoring", "textbook", test=test)
    assert found["events"] == 400
    assert found["accuracy"] == pytest.approx(oracle.score(counts, truths))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(truths, oracle.predict_proba(counts)), abs=1e-5)


def test_a_held_out_class_that_was_never_learned_is_wrong_and_named(report):
    found = report(tickets(200), test=[{"text": "w0 w0", "label": "new"}] * 50)
    assert (found["accuracy"], found["log_loss"], kinds(found)) == (0, None, [("new_classes", None)])


def test_batch_size_and_upkeep_lose_no_event(report):
    events = tickets(3000)
    found = report(events, "--half-life", "1000")
    assert found["events"] == found["file"]["labeled"] == 3000
    assert report(events, "--half-life", "1000", "--batch-size", "77")["confusion"] == found["confusion"]


def test_the_second_half_has_its_own_calibration_error(report):
    events = tickets(3000)
    chances = list(one_by_one(events))[1500:]
    confidence = np.array([max(each.values()) for each in chances])
    is_right = np.array([max(p, key=p.get) == e["label"] for p, e in zip(chances, events[1500:], strict=True)])
    error = np.abs(np.bincount((confidence * 10).astype(int), confidence - is_right)).sum() / 1500
    expected = {"events": 1500, "accuracy": is_right.mean(), "calibration_error": error}
    assert report(events)["second_half"] == pytest.approx(expected)


def test_the_min_confidence_table_is_what_the_setting_gives(report):
    events = tickets(600)
    [row] = [each for each in report(events)["min_confidence"] if each["value"] == 0.7]
    real = report(events, "--min-confidence", "0.7")
    coverage = 1 - real["abstained"] / 600
    assert 0.1 < coverage < 0.9
    expected = {
        "value": 0.7,
        "precision": real["accuracy"] / coverage,
        "recall": real["accuracy"],
        "coverage": coverage,
    }
    assert row == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "least", "value"), [(3, "0", 0.05), (3, "0.8", 0.6), (30, "0.5", 0.1)])
def test_the_thresholds_table_is_what_the_setting_gives(report, classes, least, value):
    events, flags = tickets(900, classes), ("--min-confidence", least)
    [row] = [each for each in report(events, *flags)["thresholds"]["c1"] if each["value"] == value]
    real = report(events, *flags, "--thresholds", f"c1={value}")
    [of_class] = [each for each in real["classes"] if each["name"] == "c1"]
    assert (row["precision"], row["recall"]) == (of_class["precision"], of_class["recall"])
    assert row["coverage"] == pytest.approx(1 - real["abstained"] / 900)


def test_drift_is_reported_where_rivers_adwin_sees_it(report):
    events = tickets(4000, classes=2, noise=0.6)
    events[3000:] = [event | {"label": "c0" if event["label"] == "c1" else "c1"} for event in events[3000:]]
    adwin, alarms = ADWIN(), []
    for number, (chances, event) in enumerate(zip(one_by_one(events), events, strict=True), 1):
        adwin.update(len(chances) < 2 or max(chances, key=chances.get) != event["label"])
        alarms += [number] * adwin.drift_detected
    first = report(events)["drifts"][0]
    assert 3000 < first < 3200
    assert first == alarms[0]


def test_a_sound_file_gets_no_warning(report):
    amounts = with_field(tickets(1000), "amount", lambda number, _: random.Random(number).random() * 100)
    assert kinds(report(amounts)) == []


def test_a_file_sorted_by_label_is_pointed_out(report):
    halves = [sorted(tickets(200, seed=seed), key=lambda event: event["label"]) for seed in (0, 1)]
    assert kinds(report(halves[0])) == [("sorted", None)]
    assert kinds(report(halves[0] + halves[1])) == [("runs", None)]
    assert kinds(report(halves[0], test=halves[1])) == []


@pytest.mark.parametrize("id_of", [lambda n: f"T-{n:x}", lambda n: n, lambda n: 10**9 + n])
def test_a_field_that_looks_like_an_id_is_pointed_out(report, id_of):
    assert kinds(report(with_field(tickets(300), "ticket#", lambda n, _: id_of(n)))) == [("id", "ticket#")]


@pytest.mark.parametrize("classes", [2, 77])
@pytest.mark.parametrize("leak", [str, lambda label: int(label[1:]), lambda label: f"sent to {label} today"])
def test_a_field_that_leaks_the_label_is_pointed_out(report, classes, leak):
    events = with_field(tickets(1500, classes), "team", lambda _, event: leak(event["label"]))
    assert kinds(report(events)) == [("leak", "team")]


def test_a_leak_is_found_though_one_class_is_rare(report):
    events = [{"x": n % 7, "refunded": n % 500 == 9, "label": n % 500 == 9} for n in range(60_000)]
    assert kinds(report(events)) == [("leak", "refunded")]


def test_a_strong_field_that_held_out_events_lack_is_pointed_out(report):
    train = [event | {"team": event["label"]} for event in tickets(300)]
    assert kinds(report(train, test=tickets(50))) == [("gone", "team")]


def test_unlabeled_and_bad_lines_are_counted_and_named(run):
    result = run([*tickets(2), "{broken", {"text": "no label"}, {"label": "c0"}, *tickets(2)])
    assert (
        "4 labeled events, each tested and then learned; 1 without a label (line 4); 2 bad (lines 3, 5)"
        in result.stdout
    )
    assert "a.jsonl, line 3: the event is not valid JSON" in result.stderr


def test_a_flood_of_bad_lines_is_cut_short(run):
    assert run([*tickets(5), *["{"] * 500]).stderr.endswith("a.jsonl: and 490 more\n")


def test_a_file_without_labels_names_the_likely_field(run):
    result = run([{"text": e["text"], "desk": e["label"], "score": n % 5 / 3} for n, e in enumerate(tickets(50))])
    assert result.exit_code == 1
    assert "'label' (label_field)" in result.stderr
    assert "Try --label-field 'desk'" in result.stderr


@pytest.mark.parametrize(("events", "message"), [([], "has no events"), (["[1]"], "no usable labeled event")])
def test_a_file_with_nothing_to_test_fails_clearly(run, events, message):
    for result in run(events), run(tickets(5), test=events):
        assert result.exit_code == 1
        assert message in result.stderr


def test_late_labels_are_tested_against_the_earlier_prediction(report):
    events = tickets(300)
    late = [row for n, e in enumerate(events) for row in ({"id": n, "text": e["text"]}, {"id": n, "label": e["label"]})]
    assert report(late, "--remember", "1h")["confusion"] == report(events)["confusion"]


def test_many_classes_still_make_a_short_report(run):
    events = tickets(2000, classes=77)
    short, whole = run(events).stdout, run(events, "--all-classes").stdout
    assert len(short.splitlines()) < 80
    assert all(f"\nc{number} " in whole for number in range(77))


def test_class_names_are_shown_as_text(run):
    shown = run([{"x": n % 2, "label": ["[red]a", "b\x1b[2J"][n % 2]} for n in range(20)]).stdout
    assert "[red]a" in shown
    assert "b\\x1b[2J" in shown
    assert "\x1b" not in shown
