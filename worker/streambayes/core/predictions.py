"""Verdicts as users get them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from operator import setitem
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from streambayes.core.jit import Array
from streambayes.core.judging import REASONS
from streambayes.core.model import Model, Verdicts

DECIMALS = 6
_REASONS = np.array(REASONS, object)
_encode_lines = msgspec.json.Encoder().encode_lines


class RecordSource(Struct, gc=False):
    topic: str
    partition: int
    offset: int


class LineSource(Struct, gc=False):
    file: str
    line: int


class Evidence(Struct, gc=False):
    value: str  # as Redis names it
    contribution: float  # to the winner's score over the runner-up's


class Prediction(Struct, gc=False, omit_defaults=True):
    id: Any
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    model: str
    learned: int
    source: RecordSource | LineSource | None
    reason: str | None = None
    evidence: list[Evidence] | None = None
    event: dict[str, Any] | None = None


def predictions_of(
    model: Model, rows: Array, name: str, ids: Iterable[Any], sources: Iterable[Any]
) -> list[Prediction]:
    """Built a column at a time, with no Python code run for each."""
    classes = np.array([*model.classes, None], object)
    return list(
        map(
            Prediction,
            ids,
            classes[rows["label"]].tolist(),
            rows["confidence"].round(DECIMALS).tolist(),
            chain.from_iterable(_probabilities(classes, rows)),
            repeat(name),
            rows["learned"].tolist(),
            sources,
            _REASONS[rows["reason"]].tolist(),
        )
    )


def _probabilities(classes: Array, rows: Array) -> Iterator[list[dict[str, float]]]:
    """For each run of rows that show as many classes. They are filled a rank at a time, which is quickest."""
    for run in np.split(rows, np.flatnonzero(np.diff(rows["shown"])) + 1) if len(rows) else ():
        found: list[dict[str, float]] = [{} for _ in range(len(run))]
        shown = run["shown"][0]
        names, numbers = classes.take(run["ranked"].T[:shown]), run["probabilities"].T[:shown].round(DECIMALS)
        for its_names, its_numbers in zip(names.tolist(), numbers.tolist(), strict=True):
            deque(map(setitem, found, its_names, its_numbers), maxlen=0)
        yield found


def contributions(model: Model, verdicts: Verdicts, row: int) -> dict[str, float]:
    """Each known value's part in the row's margin, the largest first, whichever way it points."""
    span = slice(*verdicts.bounds[row : row + 2])
    summed: defaultdict[str, float] = defaultdict(float)
    for name, share in zip(model.vocabulary.names(verdicts.values[span]), verdicts.shares[span].tolist(), strict=True):
        summed[name] += share
    return dict(sorted(summed.items(), key=lambda item: (-round(abs(item[1]), 9), item[0])))


def strongest_evidence(model: Model, verdicts: Verdicts, row: int, most: int) -> list[Evidence]:
    strongest = islice(contributions(model, verdicts, row).items(), most)
    return [Evidence(name, rounded) for name, share in strongest if (rounded := round(share, DECIMALS))]


def as_lines(predictions: list[Prediction]) -> bytes:
    """JSON Lines."""
    return _encode_lines(predictions)
