"""How good the predictions are, worked out from the sums that a `Tally` keeps."""

from collections import Counter, deque
from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct

from streambayes.core.history import points
from streambayes.core.names import unescape

ENOUGH_LABELS = 200
"""An accuracy over this many labels has a standard error of 3.5 points at most."""


class ClassQuality(Struct):
    name: str
    support: int  # tests with this label
    predicted: int
    correct: int
    abstained: int
    precision: float | None
    recall: float | None


class Confusion(Struct):
    label: str
    prediction: str | None  # None is an abstention
    count: int


class Quality(Struct):
    """Shares run from 0 to 1, and are None where nothing was there to count. An abstention counts as wrong."""

    tested: int
    accuracy: float | None
    baseline: float | None  # the accuracy of always naming the commonest class so far
    log_loss: float | None
    abstained: int
    classes: list[ClassQuality]  # commonest first
    confusion: list[Confusion]  # commonest first, right answers included
    drifts: int
    waiting_labels: int
    unmatched_labels: int


class Point(Struct):
    """What happened since the point before."""

    time: float  # seconds since the epoch
    events_per_second: float
    labels: int  # that were tested
    accuracy: float | None  # None if there were none; too few are pooled with those before them
    baseline: float | None
    drift: bool


def quality_of(totals: Mapping[str, int], confusion: Mapping[str, int]) -> Quality:
    """Takes a snapshot's `totals` and `confusion`."""
    sums = Counter(totals)
    cells = [_cell(key, count) for key, count in confusion.items() if count > 0]
    cells.sort(key=lambda cell: (-cell.count, cell.label, cell.prediction or ""))
    return Quality(
        tested=sums["tested"],
        accuracy=share(sums["correct"], sums["tested"]),
        baseline=share(sums["majority_correct"], sums["tested"]),
        log_loss=share(sums["loss_millionths"] / 1e6, sums["loss_tested"]),
        abstained=sum(cell.count for cell in cells if cell.prediction is None),
        classes=_classes(cells),
        confusion=cells,
        drifts=sums["drifts"],
        waiting_labels=sums["waiting_labels"],
        unmatched_labels=sums["unmatched_labels"],
    )


def timeline(history: Mapping[str, str]) -> list[Point]:
    """Takes a snapshot's `history`. From the oldest point on; a stream without labels still shows its throughput."""
    line = []
    starts: deque[Mapping[str, float]] = deque()  # of the intervals that are pooled
    for before, after in pairwise(points(history)):
        seconds, records, labels = (_rise(before, after, name) for name in ("time", "records", "tested"))
        if records < 0 or labels < 0:  # the totals were reset
            starts.clear()
        elif seconds > 0:
            starts.append(before)
            while len(starts) > 1 and _rise(starts[1], after, "tested") >= ENOUGH_LABELS:
                starts.popleft()
            pooled = _rise(starts[0], after, "tested") if labels else 0
            accuracy, baseline = (share(_rise(starts[0], after, n), pooled) for n in ("correct", "majority_correct"))
            has_drifted = _rise(before, after, "drifts") > 0
            line.append(Point(after["time"], records / seconds, int(labels), accuracy, baseline, has_drifted))
    return line


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _rise(before: Mapping[str, float], after: Mapping[str, float], name: str) -> float:
    return after.get(name, 0) - before.get(name, 0)


def _cell(key: str, count: int) -> Confusion:
    label, _, prediction = key.partition("=")
    return Confusion(unescape(label), unescape(prediction) or None, count)


def _classes(cells: list[Confusion]) -> list[ClassQuality]:
    support: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    counts = Counter({(cell.label, cell.prediction): cell.count for cell in cells})
    for cell in cells:
        support[cell.label] += cell.count
        if cell.prediction is not None:
            predicted[cell.prediction] += cell.count
    return [
        ClassQuality(
            name,
            support[name],
            predicted[name],
            correct=counts[name, name],
            abstained=counts[name, None],
            precision=share(counts[name, name], predicted[name]),
            recall=share(counts[name, name], support[name]),
        )
        for name in sorted(support.keys() | predicted.keys(), key=lambda name: (-support[name], name))
    ]
