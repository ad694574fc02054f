"""What in a file would make its figures mislead."""

import re
from collections import Counter
from collections.abc import Iterator
from operator import ne

from streambayes.core.leaks import STRONG, Column, columns_of, gone_fields, strength
from streambayes.core.sample import Sample
from streambayes.evaluation.report import Finding

_LEAKING = 0.98
_MOST_FIELDS_TRIED = 200
_LABEL_NAMES = re.compile(r"(^|[\W_])(y|labels?|class|target|category|intent|queue|outcome|sentiment|topic|tag)$", re.I)
_FRACTION = re.compile(rb"#\d+=-?\d+\.")


class LabelOrder:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._last: list[str] = []
        self._changes = 0

    def add(self, labels: list[str]) -> None:
        self.counts.update(labels)
        joined = self._last + labels
        self._changes += sum(map(ne, joined, joined[1:]))
        self._last = joined[-1:]

    def findings(self) -> Iterator[Finding]:
        total = self.counts.total()
        if_shuffled = total - sum(count * count for count in self.counts.values()) / total
        harm = "so test-then-train figures mislead. Shuffle it, or hold some events out with --test"
        if len(self.counts) == 1:
            yield Finding(
                "one_class", "all labels are the same, so there is nothing to tell apart. Is label_field right?"
            )
        elif self._changes == len(self.counts) - 1 and if_shuffled >= max(5, 2 * self._changes):
            yield Finding("sorted", f"the file is sorted by label, {harm}")
        elif if_shuffled >= 10 * self._changes:
            changes = f"the label changes {self._changes:,} times, against about {if_shuffled:,.0f} if shuffled"
            yield Finding("runs", f"the file is partly sorted by label ({changes}), {harm}")


def field_findings(sample: Sample, others: str) -> Iterator[Finding]:
    """`others` names the events that the sample holds as unlabeled."""
    columns, gone = columns_of(sample.labeled()), {each.field: each for each in gone_fields(sample)}
    for field in sorted(columns, key=lambda field: -len(columns[field]))[:_MOST_FIELDS_TRIED]:
        if _looks_like_id(columns[field]):
            message = f"the field {field!r} looks like an id: its values do not repeat, so they only take up memory"
            yield Finding("id", f"{message}. Make it id_field, or add it to fields.ignore", field)
            continue
        power = strength(columns[field]) if len(columns) > 1 else 0  # an only field is meant to tell the label
        if field in gone and power >= STRONG:
            yield Finding("gone", gone[field].warning(others), field)
        elif power >= _LEAKING:
            message = f"the field {field!r} may leak the label: it alone predicts nearly every event"
            yield Finding("leak", f"{message}. If it is not known before the label is, add it to fields.ignore", field)


def likely_label_fields(sample: Sample) -> list[str]:
    """The fields with a few values each: first those named like a label, and then from the last one back."""
    ranks = {}
    for place, (field, column) in enumerate(columns_of(("", each) for each in sample.unlabeled).items()):
        is_named, distinct = bool(_LABEL_NAMES.search(field)), len(set(column))
        if is_named or 1 < distinct <= max(2, len(column) / 2):
            ranks[field] = is_named, len(column), not any(_FRACTION.search(lines) for _, lines in column), place
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _looks_like_id(column: Column) -> bool:
    values = {lines for _, lines in column}
    if len(values) < max(20, 0.99 * len(column)) or any(each.startswith(b"\t") for each in values):
        return False
    if all(b"#" not in each for each in values):
        return all(each.count(b"\n") == 1 for each in values)  # not a list
    # A few amounts may all differ by chance.
    return len(values) >= 100 and not any(map(_FRACTION.search, values))
