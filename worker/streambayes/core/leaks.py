"""Finds fields that flatter a model: they tell the label, but will not be there when a prediction is needed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streambayes.core.model import Model
from streambayes.core.names import FIELD_PAIR, unescape
from streambayes.core.sample import Sample
from streambayes.core.walk import LEARN
from streambayes.settings import ModelSettings

Column = list[tuple[str, bytes]]
"""Of each event that has a field: the label, and that field's features alone."""

LEAST_UNLABELED = 10
STRONG = 0.3
_LEAST_ERRORS = 10
_EVENTS_COMPARED = 200
_PLAIN = ModelSettings(alpha=0.01, scoring="textbook")  # for a category, as good as a table of its values
# A field's lines are adjacent, unless it is inside a list of objects.
_FIELD_LINES = re.compile(rb"(\t?([^=#\n]*)(?!%s)[=#].*\n(?:\t?\2(?!%s)[=#].*\n)*)|.*\n" % ((FIELD_PAIR.encode(),) * 2))


class Gone(NamedTuple):
    """A field that most labeled events have, and next to no others."""

    field: str
    in_labeled: float
    in_unlabeled: float

    def warning(self, others: str = "unlabeled") -> str:
        return (
            f"the field {self.field!r} says much about the label, but is in {self.in_labeled:.0%} of labeled events "
            f"and {self.in_unlabeled:.0%} of {others} ones, so predictions are worse than they would be without "
            "learning it. Add it to fields.ignore, or send it with every event"
        )


def columns_of(rows: Iterable[tuple[str, bytes]]) -> dict[str, Column]:
    """By the field's path, in the order the fields come."""
    columns: defaultdict[bytes, Column] = defaultdict(list)
    for label, features in rows:
        fields: dict[bytes, bytes] = {}
        for lines, name in _FIELD_LINES.findall(features):
            if lines:
                fields[name] = fields.get(name, b"") + lines
        for name, lines in fields.items():
            columns[name].append((label, lines))
    return {unescape(name.decode()): column for name, column in columns.items()}


def gone_fields(sample: Sample) -> list[Gone]:
    if len(sample.unlabeled) < LEAST_UNLABELED:
        return []
    labeled = sample.labeled()[:_EVENTS_COMPARED]
    have = Counter({field: len(rows) for field, rows in columns_of(("", each) for each in sample.unlabeled).items()})
    shares = (
        Gone(field, len(column) / len(labeled), have[field] / len(sample.unlabeled))
        for field, column in columns_of(labeled).items()
    )
    return [each for each in shares if each.in_labeled >= 0.5 and each.in_unlabeled <= 0.1 * each.in_labeled]


def strength(column: Column) -> float:
    """The share of the errors of guessing that a model of this field alone avoids. 0 if there is too little to tell."""
    if len(column) < 2 * _LEAST_ERRORS:
        return 0.0
    labels, features = zip(*column, strict=True)
    model = Model(_PLAIN)
    stand_ins = {label: str(number) for number, label in enumerate(dict.fromkeys(labels))}  # no warning comes twice
    for name in stand_ins.values():
        model.add_class(name)
    verdicts = model.apply([LEARN] * len(labels), [stand_ins[label] for label in labels], features)
    is_fair = (np.arange(len(verdicts.rows)) >= len(labels) // 3) & (verdicts.rows["truth"] >= 0)
    rows, truths = verdicts.rows[is_fair], verdicts.labels[is_fair]
    guessing_errors = len(truths) - np.bincount(truths, minlength=1).max()
    errors = np.count_nonzero(rows["ranked"][:, 0] != truths)
    return float(1 - errors / guessing_errors) if guessing_errors >= _LEAST_ERRORS else 0.0
