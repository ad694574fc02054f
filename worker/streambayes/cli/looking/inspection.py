"""A `Report` as tables."""

import json
from collections.abc import Sequence

from rich.filesize import decimal

from streambayes.cli.looking.report import ModelSize, Question, Report
from streambayes.cli.looking.screen import Screen, listed, percent, text_of
from streambayes.cli.terminal import counted
from streambayes.core.quality import Confusion
from streambayes.core.summary import ValueCounts
from streambayes.settings import ModelSettings

_IN_A_LIST = 6
_MISTAKES = 5


def show_report(screen: Screen, report: Report, question: Question, title: str) -> None:
    screen.say(title, "bold")
    size = [counted(report.events, "event"), _classes(len(report.classes)), counted(report.counts, "count")]
    screen.say(", ".join(size) + (f", about {decimal(report.memory_bytes)} in Redis" if report.memory_bytes else ""))
    if not report.classes:
        screen.say("It has learned nothing yet: send it events that have a label.")
        _show_settings(screen, report, question.top)
    elif question.value is not None:
        _show_value(screen, report, question)
    elif question.search is not None:
        screen.heading(f"Values that hold {question.search!r}", "the commonest first")
        _show_values(screen, report.values or [])
    elif question.label:
        _show_class(screen, report, question.label)
    elif question.field:
        _show_field(screen, report, question)
    else:
        _show_overview(screen, report, question.top)
    if report.redis_cli:
        screen.heading("The raw counts")
        for line in report.redis_cli:
            screen.command(line)


def show_models(screen: Screen, models: Sequence[ModelSize], most: int | None = None) -> None:
    screen.heading("Models in this Redis", "choose one with --model")
    screen.table(["model", ">classes", ">events"], [(each.name, each.classes, each.events) for each in models], most)


def show_telling(screen: Screen, report: Report, most: int) -> None:
    """A line for each class."""
    prose = [each.name for each in report.fields if each.is_text]
    rows = [(name, listed(values[:_IN_A_LIST], prose) or "-") for name, values in (report.telling or {}).items()]
    if any(values != "-" for _, values in rows):
        screen.table(["class", "values"], rows, most)
    else:
        screen.say(" No value stands out from chance yet. --class lists a class's commonest.", "dim")


def _show_overview(screen: Screen, report: Report, top: int) -> None:
    quality = report.quality
    if quality.tested:
        screen.heading("Quality", "each labeled event is predicted before it is learned")
        loss = "" if quality.log_loss is None else f", log loss {quality.log_loss:.3f}"
        screen.say(f" Accuracy {percent(quality.accuracy)} on {counted(quality.tested, 'label')}{loss}")
        screen.say(f" Naming the commonest class would score {percent(quality.baseline)}")
        others = {"abstention": quality.abstained, "drift alarm": quality.drifts}
        if any(others.values()):
            screen.say(" " + ", ".join(counted(count, noun) for noun, count in others.items() if count))
        _show_mistakes(screen, quality.confusion)

    scores = {each.name: (percent(each.precision), percent(each.recall)) for each in quality.classes}
    screen.heading("Classes")
    rows = [
        (each.name, each.events, percent(each.prior), *scores.get(each.name, ("-", "-"))) for each in report.classes
    ]
    screen.table(["class", ">events", ">prior", ">precision", ">recall"], rows, top)

    screen.heading("Fields", "the larger the weight, the more a value of the field counts")
    fields = sorted(report.fields, key=lambda each: -(each.weight or 0))
    screen.table(
        ["field", "holds", ">vocabulary", ">weight"],
        [(each.name, each.holds, each.vocabulary, _weight(each.weight)) for each in fields],
        top,
    )
    screen.heading("Most telling values", "more with --class")
    show_telling(screen, report, top)
    _show_settings(screen, report, top)
    if len(report.models) > 1:
        show_models(screen, report.models, top)


def _show_class(screen: Screen, report: Report, label: str) -> None:
    [own] = [each for each in report.classes if each.name == label]
    screen.heading(f"Class {label}")
    facts = [counted(own.events, "event"), f"prior {percent(own.prior)}", counted(own.values, "value")]
    for each in report.quality.classes:
        if each.name == label:
            facts += [f"precision {percent(each.precision)}", f"recall {percent(each.recall)}"]
    screen.say(" " + ", ".join(facts))
    _show_mistakes(screen, [each for each in report.quality.confusion if label in (each.label, each.prediction)])
    if telling := (report.telling or {}).get(label):
        screen.heading("Most telling values")
        screen.table(
            ["field", "value", ">here", ">elsewhere", ">likelier here"],
            [(v.field, text_of(v), v.count, v.total - v.count, f"{v.ratio:,.1f}x") for v in telling],
        )
    else:
        screen.heading("Commonest values", "none stands out from chance yet")
        _show_values(screen, report.values or [])


def _show_field(screen: Screen, report: Report, question: Question) -> None:
    [field] = [each for each in report.fields if each.name == question.field]
    screen.heading(f"Field {field.name}", f"holds {field.holds}")
    screen.table(
        ["bag", "counts each", ">vocabulary", ">total", ">weight"],
        [(bag.name, bag.kind, bag.vocabulary, bag.total, _weight(bag.weight)) for bag in field.bags],
    )
    screen.heading("Commonest values")
    _show_values(screen, report.values or [])
    screen.heading("Most telling values")
    show_telling(screen, report, question.top)


def _show_value(screen: Screen, report: Report, question: Question) -> None:
    events = {each.name: each.events for each in report.classes}
    if not report.values:
        screen.heading(f"No class has seen {question.value!r}", "--search finds parts of values")
    for value in (report.values or [])[: question.top]:
        screen.heading(f"{value.field} = {text_of(value)}", f"counted {counted(value.total, 'time')}")
        counts = {question.label: value.counts.get(question.label, 0)} if question.label else value.counts
        rows = [
            (
                name,
                count,
                percent(count / value.total),
                f"{100 * count / events[name]:,.1f}" if events.get(name) else "-",
            )
            for name, count in counts.items()
        ]
        screen.table(["class", ">count", ">share", ">per 100 events"], rows, question.top)


def _show_values(screen: Screen, values: Sequence[ValueCounts]) -> None:
    rows = [
        (value.field, text_of(value), value.total, name, percent(count / value.total))
        for value in values
        for name, count in list(value.counts.items())[:1]
    ]
    if rows:
        screen.table(["field", "value", ">count", "most in", ">share"], rows)
    else:
        screen.say(" There are none.")


def _show_mistakes(screen: Screen, confusion: Sequence[Confusion]) -> None:
    wrong = [
        (each.label, each.prediction, each.count) for each in confusion if each.prediction not in (None, each.label)
    ]
    if wrong:
        screen.heading("Commonest mistakes")
        screen.table(["label", "taken for", ">times"], [(a, b or "", n) for a, b, n in wrong[:_MISTAKES]])


def _show_settings(screen: Screen, report: Report, top: int) -> None:
    defaults, stored = _flat(ModelSettings().stored()), _flat(report.settings)
    always = "label_field", "id_field", "alpha", "scoring"
    screen.heading("Stored settings", "the rest are at their defaults")
    for name, value in (defaults | stored).items():
        if name in always or value != defaults.get(name):
            screen.say(f" {name} = {json.dumps(value, ensure_ascii=False)}")
    if report.repairs:
        screen.heading("Repairs", "the latest first")
        rows = [(time[:19].replace("T", " "), what) for time, what in reversed(report.repairs.items())]
        screen.table([">when (UTC)", "what"], rows, top)


def _flat(settings: dict[str, object]) -> dict[str, object]:
    fields = settings.get("fields")
    nested = {f"fields.{name}": value for name, value in fields.items()} if isinstance(fields, dict) else {}
    return {name: value for name, value in settings.items() if name != "fields"} | nested


def _classes(count: int) -> str:
    return f"{count:,} class{'es' * (count != 1)}"


def _weight(weight: float | None) -> str:
    return "-" if weight is None else f"{weight:.2f}"
