import json
import math

import pytest

from tests.ui.stage import THREE_TICKETS, many_events


def test_classify_gives_the_probabilities_of_hand_arithmetic(ui, stage):
    stage(THREE_TICKETS)
    reply = ui.ask("classify", {"id": 7, "text": "refund zebra"})
    billing, tech = 2 / 3 * (2 + 1) / (4 + 5), 1 / 3 * (0 + 1) / (2 + 5)
    assert (reply["prediction"]["id"], reply["prediction"]["label"]) == (7, "billing")
    assert reply["prediction"]["confidence"] == pytest.approx(billing / (billing + tech), abs=1e-6)
    [refund] = reply["values"]
    assert (refund["name"], refund["winner_count"], refund["runner_up_count"]) == ("text=refund", 2, 0)
    assert refund["contribution"] + reply["baseline"] == pytest.approx(math.log(billing / tech))
    assert "text=zebra" in [each["name"] for each in reply["ignored"]]


def test_classify_follows_the_workers_weights_and_settings(ui, stage):
    teacher = stage(many_events(200), alpha=0.3, fields={"ignore": ["amount"]})
    teacher.teach(many_events(200, seed=1))
    ui.wait_for_labels(400)
    events = [{"text": f"own0x1 own1x2 any{index}", "amount": index} for index in range(10)]
    for event, prediction in zip(events, teacher.teach(events), strict=True):
        assert ui.ask("classify", event)["prediction"]["probabilities"] == pytest.approx(prediction.probabilities)


def test_classify_learns_nothing_from_a_label(ui, stage):
    stage(THREE_TICKETS)
    before = ui.ask("classify", {"text": "app crash"})
    ui.ask("classify", {"text": "app crash", "label": "billing"})
    assert ui.ask("classify", {"text": "app crash"}) == before


def test_search_puts_an_exact_value_before_those_that_hold_it(ui, stage):
    stage([*THREE_TICKETS, {"text": "a cardboard cardboard", "label": "tech"}])
    found = [(each["name"], each["counts"]) for each in ui.ask("search?q=CARD&limit=2")]
    assert found == [("text=card", {"billing": 1}), ("text=cardboard", {"tech": 2})]
    assert [each["name"] for each in ui.ask("search?q=text%3Drefund")] == ["text=refund"]
    assert "text=card" not in [each["name"] for each in ui.ask("search?q=card&class=tech")]


def test_the_example_is_an_event_that_the_model_knows(ui, stage):
    stage([{"a": {"b": event}} for event in many_events(90)], fields={"root": "a.b"})
    reply = ui.ask("classify", ui.ask("example"))
    assert reply["prediction"]["label"] == "class_1"
    assert {each["field"] for each in reply["values"]} == {"text", "amount"}


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("classify", b'{"secret', 400, "not valid JSON"),
        ("classify", b'["secret"]', 400, "not an object"),
        ("classify", b'{"secret": "\xff"}', 400, "not UTF-8"),
        ("classify", b'{"secret":' * 5000 + b"1" + b"}" * 5000, 400, "deep"),
        ("classify", None, 405, "Method Not Allowed"),
        ("values", None, 400, "class"),
        ("search?limit=secret", None, 400, "limit"),
        ("search?limit=100000", None, 400, "limit"),
        ("overview?seconds=-1", None, 400, "seconds"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_gets_a_reason_that_does_not_repeat_it(ui, trained, path, body, status, reason):
    got, _, reply = ui.request(f"/api/{path}", body)
    assert got == status
    assert reason in json.loads(reply)["error"]
    assert b"secret" not in reply


@pytest.fixture
def trained(ui, stage):
    if not ui.ask("overview")["figures"]:
        stage(THREE_TICKETS)


def test_a_body_past_the_largest_event_is_refused_before_it_is_read(ui):
    assert ui.request("/api/classify", b"", **{"Content-Length": str(2**20 + 1)})[0] == 413


def test_a_body_of_unstated_length_is_bounded_too(ui):
    assert ui.request("/api/classify", iter([b" " * 2**20, b" "]))[0] == 413


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:9", 200), ("[::1]:9", 200), ("other.test", 400), ("localhost.other.test", 400)]
)
def test_only_loopback_names_are_answered(ui, host, status):
    assert ui.request("/api/overview", Host=host)[0] == status


@pytest.mark.parametrize("path", ["/", "/page.js", "/api/overview", "/missing"])
def test_every_reply_has_a_strict_policy(ui, path):
    policy = ui.request(path)[1]["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
