"""The report of `evaluate`, for people."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from streambayes.cli.terminal import counted, literal
from streambayes.core.quality import ClassQuality
from streambayes.evaluation.report import Cutoff, FileCount, Report

_MOST_CLASSES = 15
_MOST_IN_MATRIX = 5
_MOST_MISTAKES = 10
_MOST_WITH_THRESHOLDS = 3
_MOST_DRIFTS = 5


def show(report: Report, all_classes: bool) -> None:
    console = Console(highlight=False)
    for number, part in enumerate(_parts(report, all_classes)):
        if number:
            console.print()
        console.print(part, soft_wrap=isinstance(part, Text))


def _parts(report: Report, all_classes: bool) -> Iterator[RenderableType]:
    if report.test_file:
        yield Text("\n").join([_about(report.file, "learned"), _about(report.test_file, "held out and tested")])
    else:
        yield _about(report.file, "each tested and then learned")
    yield _summary(report)
    for finding in report.findings:
        yield Text("Warning: ", "yellow") + literal(f"{finding.message}.")
    classes = [each for each in report.classes if each.support]
    yield _classes(classes, all_classes)
    if len(report.classes) <= _MOST_IN_MATRIX:
        yield _matrix(report)
    elif report.accuracy != 1:
        yield _mistakes(report)
    if len(classes) > 1:
        cutoffs = report.min_confidence
        useful = [
            each
            for before, each in zip([None, *cutoffs], cutoffs, strict=False)
            if not before or each.coverage != before.coverage
        ]
        yield _table("With --min-confidence X", ["X", "precision", "recall", "coverage"], map(_cutoff, useful), names=0)
        yield _thresholds(report, classes, all_classes)


def _about(file: FileCount, use: str) -> Text:
    text = f"{file.name}: {counted(file.labeled, 'labeled event')}, {use}"
    if file.unlabeled:
        text += f"; {file.unlabeled:,} without a label ({_lines(file.first_unlabeled, file.unlabeled)})"
    if file.bad:
        text += f"; {file.bad:,} bad ({_lines([each.line for each in file.first_bad], file.bad)})"
    return literal(text)


def _lines(first: list[int], count: int) -> str:
    return f"line{'s' if count > 1 else ''} {', '.join(map(str, first))}{', …' if count > len(first) else ''}"


def _summary(report: Report) -> Table:
    half, drifts = report.second_half, report.drifts
    table = Table.grid(
        Column(style="bold", no_wrap=True), Column(justify="right", no_wrap=True), Column(), padding=(0, 2)
    )
    table.add_row(
        "Accuracy", _percent(report.accuracy), f"{_percent(half.accuracy)} in the second half" if half else ""
    )
    table.add_row("Baseline", _percent(report.baseline), "by always naming the commonest class")
    table.add_row("Log loss", _decimal(report.log_loss))
    later = f"{_decimal(half.calibration_error)} in the second half" if half else ""
    table.add_row("Calibration error", _decimal(report.calibration_error), later)
    table.add_row("Abstentions", f"{report.abstained:,}", "counted as wrong" if report.abstained else "")
    where = ", ".join(f"{each:,}" for each in drifts[:_MOST_DRIFTS]) + (", …" if len(drifts) > _MOST_DRIFTS else "")
    table.add_row("Drifts", f"{len(drifts):,}", f"errors rose at label {where}; see --half-life" if drifts else "")
    return table


def _classes(classes: list[ClassQuality], all_classes: bool) -> Table:
    title = "Classes"
    if len(classes) > _MOST_CLASSES and not all_classes:
        title = f"The {_MOST_CLASSES} of {len(classes):,} classes with the lowest recall (see --all-classes)"
        classes = _by_recall(classes)[:_MOST_CLASSES]
    rows = ([each.name, f"{each.support:,}", _percent(each.precision), _percent(each.recall)] for each in classes)
    return _table(title, ["class", "events", "precision", "recall"], rows)


def _matrix(report: Report) -> Table:
    counts = {(cell.label, cell.prediction): cell.count for cell in report.confusion}
    names = [each.name for each in report.classes]
    guesses = [*names, None] if report.abstained else names
    rows = ([label, *(f"{counts.get((label, guess), 0):,}" for guess in guesses)] for label in names)
    return _table("Confusion", ["label", *(f"as {guess}" if guess else "abstained" for guess in guesses)], rows)


def _mistakes(report: Report) -> Table:
    cells = [cell for cell in report.confusion if cell.label != cell.prediction][:_MOST_MISTAKES]
    rows = ([cell.label, cell.prediction or "(abstained)", f"{cell.count:,}"] for cell in cells)
    return _table("Commonest mistakes", ["label", "taken for", "events"], rows, names=2)


def _thresholds(report: Report, classes: list[ClassQuality], all_classes: bool) -> Table:
    title = "With --thresholds CLASS=X"
    if not all_classes:
        most = min(_MOST_WITH_THRESHOLDS, len(classes) - 1)
        classes = sorted(classes, key=lambda each: (each.support < 5, each.recall or 0))[:most]
        title += f", for the class{'es' if most > 1 else ''} most often missed (--all-classes shows all)"
    rows = (
        ["" if place else each.name, *_cutoff(cutoff)]
        for each in classes
        for place, cutoff in enumerate(report.thresholds[each.name])
    )
    return _table(title, ["class", "X", "precision", "recall", "coverage"], rows)


def _by_recall(classes: list[ClassQuality]) -> list[ClassQuality]:
    return sorted(classes, key=lambda each: each.recall or 0)


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first `names` columns hold names, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(literal(heading), justify="left" if place < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(literal, row))
    titled = Table.grid()
    titled.add_row(Text(title, "bold"))
    titled.add_row(table)
    return titled


def _cutoff(cutoff: Cutoff) -> list[str]:
    return [f"{cutoff.value:.2f}", *map(_percent, (cutoff.precision, cutoff.recall, cutoff.coverage))]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _decimal(number: float | None) -> str:
    return "-" if number is None else f"{number:.3f}"
