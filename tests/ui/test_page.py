import json
import time

import pytest
from playwright.sync_api import expect

from streambayes.local.ports import free_port
from tests.ui.stage import THREE_TICKETS, many_events, running_ui

MARKUP = '"><img src=x onerror=alert(1)>'


def tile(page, name):
    return page.locator("#tiles div", has=page.get_by_text(name, exact=True)).locator("dd").first


def test_new_labels_appear_without_a_reload(page, ui, stage):
    teacher = stage(THREE_TICKETS)
    page.goto(ui.url)
    expect(tile(page, "Labels learned")).to_have_text("3")
    page.get_by_label("Search values").fill("refund")
    expect(page.locator("#matches tbody tr").first.locator(".chip")).to_have_text(["billing2"])

    teacher.teach([{"text": "refund parcel", "label": "shipping"}])
    expect(tile(page, "Labels learned")).to_have_text("4")
    expect(page.locator("#classes tbody .name")).to_have_text(["billing", "shipping", "tech"])
    expect(page.locator("#matches tbody tr").first.locator(".chip")).to_have_text(["billing2", "shipping1"])
    expect(page.get_by_label("Search values")).to_be_focused()


def test_a_typed_event_is_explained_and_bad_json_is_named(page, ui, stage):
    stage(THREE_TICKETS)
    page.goto(ui.url)
    page.get_by_label("Event, as JSON").fill('{"text": "refund zebra"}')
    expect(page.locator("#verdict tbody tr")).to_have_text(["billing82.4%", "tech17.6%"])  # 2/9 against 1/21
    expect(page.locator("#evidence tbody tr")).to_have_text(["text=refund2 : 0+0.85", "prior+0.69"])  # ln 7/3, ln 2
    expect(page.locator(".ignored")).to_contain_text("text=zebra")

    page.get_by_label("Event, as JSON").fill('{"text": "zebra"}')
    expect(page.locator(".winner")).to_contain_text("Abstains")
    page.get_by_label("Event, as JSON").fill('{"text"')
    expect(page.locator("#event-error")).to_contain_text("not valid JSON")


def test_the_charts_show_accuracy_baseline_drift_and_throughput(page, ui, stage):
    teacher, now = stage(many_events(300)), time.time()
    for step in 1, 2, 3:
        teacher.teach(many_events(300, seed=step), at=now + 10 * step, drifts=step == 2)
    ui.wait_for_labels(1200)
    page.goto(ui.url)
    expect(page.locator("#accuracy .mark")).to_have_count(1)
    page.locator("#accuracy").press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#accuracy li")).to_have_text(["100.0% model", "33.3% majority class", "drift"])
    page.locator("#throughput").press("End")
    expect(page.locator("#throughput li")).to_have_text("30 events a second")


def test_confusion_has_labels_as_rows_and_predictions_as_columns(page, ui, stage):
    stage([*THREE_TICKETS, {"text": "refund card", "label": "tech"}])  # the first three come too early for a guess
    page.goto(ui.url)
    expect(page.locator(".matrix th[scope=col]")).to_have_text(["billing", "tech", "abstained"])
    expect(page.locator(".matrix tr:has([scope=row]) > *")).to_have_text(["billing", *"002", "tech", *"101"])


def test_77_classes_can_be_walked_by_keyboard_while_their_order_changes(page, ui, stage):
    teacher = stage(many_events(77 * 12, classes=77))
    page.goto(ui.url)
    expect(page.get_by_role("img", name="Confusion among 77 classes")).to_be_visible()
    page.get_by_role("radio", name="class_0", exact=True).press("ArrowDown")
    expect(page.locator("#values tbody tr").first).to_contain_text("text=own1x")

    teacher.teach([{"text": "a b", "label": "class_9"}])
    expect(page.locator("#classes tbody .name").first).to_have_text("class_9")
    expect(page.get_by_role("radio", name="class_1", exact=True)).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("own76")
    expect(page.locator("#matches tbody tr").first).to_contain_text("class_76")


def test_a_value_opens_to_show_every_class(page, ui, stage):
    stage([{"kind": "common", "label": index} for index in range(20)])
    page.goto(ui.url)
    page.get_by_role("button", name="all 20").press("Enter")
    expect(page.locator("#matches .chip")).to_have_count(20)


@pytest.mark.parametrize("classes", [2, 9], ids=["matrix", "heat map"])
def test_markup_and_terminal_escapes_show_as_text(page, ui, stage, model, classes):
    label, shown = f"{MARKUP}\x1b[31m\u202e", f"{MARKUP}\\x1b[31m\\u202e"
    event = {"<i>": "<script>\x1b[2j</script>"}
    others = ["__proto__", *range(classes - 2)]
    stage([*[event | {"label": label}] * 20, *({"<i>": "other", "label": each} for each in others * 15)])
    page.goto(ui.url)
    page.get_by_label("Event, as JSON").fill(json.dumps(event | {MARKUP: "<u>"}))
    expect(page.locator(".ignored")).to_contain_text("<u>")
    for panel in "#classes", "#values-class", "#confusion", "#matches", "#verdict", "#evidence":
        expect(page.locator(panel)).to_contain_text(shown)
    for panel in "#values", "#matches", "#evidence":
        expect(page.locator(panel)).to_contain_text("<i>=<script>%1B[2j</script>")
    expect(page.locator("#model")).to_have_text(model)
    assert page.locator("main img, main script, main u, #model b").count() == 0
    assert "\x1b" not in page.locator("body").text_content()


def test_long_names_fit_a_narrow_window_and_nothing_comes_from_elsewhere(page, ui, stage):
    stage([{"f" * 150: f"{index}{'v' * 150}", "label": f"{index}{'w' * 150}"} for index in range(9)] * 2)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(ui.url)
    expect(page.locator("#evidence table")).to_be_visible()
    for width in 340, 700, 1000:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=5000)
    assert {url[: len(ui.url)] for url in urls} == {ui.url}


def test_pause_stops_the_asking_until_resumed(page, ui, stage):
    teacher = stage(THREE_TICKETS)
    page.goto(ui.url)
    expect(tile(page, "Labels learned")).to_have_text("3")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_have_text("Paused")
    teacher.teach(THREE_TICKETS)
    ui.wait_for_labels(6)
    page.wait_for_timeout(1200)
    assert tile(page, "Labels learned").text_content() == "3"
    page.get_by_role("button", name="Resume").click()
    expect(tile(page, "Labels learned")).to_have_text("6")


def test_the_page_waits_for_a_model(page, ui, stage, model):
    teacher = stage([])
    teacher.writer.client.delete(*teacher.writer.client.keys(f"{teacher.writer.prefix}*"))
    page.goto(ui.url)
    expect(page.locator("#notice")).to_contain_text(f"has no model '{model}'")
    stage([])
    expect(page.locator("#classes")).to_contain_text("No class yet")
    expect(page.locator("#notice")).to_be_hidden()


def test_the_page_says_when_redis_or_its_own_server_is_down(page):
    with running_ui(f"redis://127.0.0.1:{free_port()}") as ui:
        assert page.goto(ui.url).status == 200
        expect(page.locator("#notice")).to_contain_text("is unavailable")
    expect(page.locator("#notice")).to_contain_text("server does not answer")
