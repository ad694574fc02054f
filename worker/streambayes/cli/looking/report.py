"""What `inspect` finds out. The tables and `--json` both show a `Report`."""

from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

from msgspec import UNSET, Struct, UnsetType

from streambayes.cli.looking.redis_cli import RedisCli
from streambayes.core.quality import Quality, quality_of
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import stored_in
from streambayes.core.summary import ClassSummary, FieldSummary, Summary, TellingValue, ValueCounts
from streambayes.errors import StreambayesError
from streambayes.store import Reader, keys

_MOST_COMMANDS = 3
_NAMES_A_COMMAND = 5


class Question(NamedTuple):
    label: str | None = None
    field: str | None = None
    value: str | None = None
    search: str | None = None
    top: int = 20


class ModelSize(Struct):
    name: str
    classes: int
    events: int


class Report(Struct, kw_only=True):
    model: str | None  # None for an export
    models: list[ModelSize] = []
    memory_bytes: int | None = None
    events: int
    counts: int
    classes: list[ClassSummary]
    fields: list[FieldSummary]
    telling: dict[str, list[TellingValue]] | UnsetType = UNSET  # by class
    values: list[ValueCounts] | UnsetType = UNSET  # those asked for, or else the commonest of a class or field
    quality: Quality
    settings: dict[str, Any]
    repairs: dict[str, str]  # by time
    redis_cli: list[str] = []


def report_on(snapshot: Snapshot, summary: Summary, question: Question) -> Report:
    """The question's class and field are as the model spells them: see `spelled`."""
    label, field, value, search, top = question
    classes = summary.classes()
    report = Report(
        model=None,
        events=sum(each.events for each in classes),
        counts=sum(each.values for each in classes),
        classes=classes,
        fields=summary.fields(),
        quality=quality_of(snapshot.totals, snapshot.confusion),
        settings=stored_in(snapshot.meta),
        repairs=dict(sorted(snapshot.repairs.items())),
    )
    if value is not None:
        report.values = summary.value(value, field)
    elif search is not None:
        report.values = summary.search(search, top, field, label)
    else:
        labels = [label] if label else [each.name for each in classes]
        report.telling = {name: summary.telling(name, top, field) for name in labels}
        if label or field:
            report.values = summary.search("", top, field, label, pairs=False)
    return report


def spelled(question: Question, summary: Summary) -> Question:
    label = _one_of(question.label, [each.name for each in summary.classes()], "class")
    field = _one_of(question.field, [each.name for each in summary.fields()], "field")
    return question._replace(label=label, field=field)


def add_redis(report: Report, snapshot: Snapshot, question: Question, reader: Reader) -> None:
    report.model, report.redis_cli = reader.model, _commands(report, question, RedisCli(reader))
    with suppress(StreambayesError):  # a user may be denied MEMORY or SCAN, and can do without
        with reader.errors():
            sizes = [reader.client.memory_usage(reader.prefix + key) for key in [*snapshot.hashes(), keys.CHANGES]]
        report.memory_bytes = sum(filter(None, sizes))
    with suppress(StreambayesError):
        report.models = models_in(reader)


def models_in(reader: Reader) -> list[ModelSize]:
    names = reader.models()
    with reader.errors():
        events = [reader.client.hvals(keys.prefix_of(name) + "classes") for name in names]
    return [ModelSize(name, len(each), sum(map(int, each))) for name, each in zip(names, events, strict=True)]


def _commands(report: Report, question: Question, cli: RedisCli) -> list[str]:
    values: list[Any] = report.values or []
    if question.label and report.telling:
        values = report.telling[question.label] or values
    if not values:
        return [cli.classes()]
    labels = [question.label] if question.label else list(values[0].counts)[:_MOST_COMMANDS]
    return [cli.counts(label, [each.name for each in values[:_NAMES_A_COMMAND]]) for label in labels]


def _one_of(typed: str | None, names: Collection[str], noun: str) -> str | None:
    if typed is None or typed in names:
        return typed
    alike = [name for name in names if name.casefold() == typed.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    near = alike or get_close_matches(typed, names)
    remedy = f"did you mean {' or '.join(near)}?" if near else "`streambayes inspect` lists those it has"
    raise StreambayesError(f"the model has no {noun} {typed!r}; {remedy}")
