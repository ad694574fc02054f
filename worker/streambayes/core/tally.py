"""The sums behind live quality. They only add up, so all of a model's workers can share them through Redis."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.names import escape
from streambayes.core.snapshot import Snapshot

LEAST_PROBABILITY = 1e-15
MICRO = 1_000_000


class Tests(NamedTuple):
    """Labels, each beside the verdict that was given before it was known."""

    labels: Array  # class numbers
    verdicts: Array

    @property
    def are_wrong(self) -> Array:
        return self.verdicts["label"] != self.labels  # type: ignore[no-any-return]


class Tally:
    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._confusion: Counter[tuple[str, str]] = Counter()

    def add(self, tests: Tests, classes: list[str]) -> None:
        labels, verdicts = tests
        if not len(labels):
            return
        truths = verdicts["truth"][verdicts["truth"] >= 0]
        self.totals["tested"] += len(labels)
        self.totals["correct"] += len(labels) - int(np.count_nonzero(tests.are_wrong))
        self.totals["majority_correct"] += int(np.count_nonzero(verdicts["majority"] == labels))
        self.totals["loss_tested"] += len(truths)
        self.totals["loss_millionths"] -= int((np.log(truths.clip(LEAST_PROBABILITY)) * MICRO).round().sum())
        names = ["", *classes]  # an abstention has no name
        pairs, counts = np.unique((labels + 1) * len(names) + verdicts["label"] + 1, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            self._confusion[names[pair // len(names)], names[pair % len(names)]] += count

    def drain_into(self, change: Snapshot) -> None:
        change.totals |= {name: count for name, count in self.totals.items() if count}
        change.confusion = {f"{escape(label)}={escape(guess)}": n for (label, guess), n in self._confusion.items()}
        self.totals.clear()
        self._confusion.clear()
