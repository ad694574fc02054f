"""A model's counts as columns, which numpy can rank and sum without the compiled kernels."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streambayes.core.names import bag_of

Column = NDArray[Any]


class Numbering:
    """Numbers names 0, 1, 2… in the order they come."""

    def __init__(self) -> None:
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.names: list[str] = []

    def add(self, names: Collection[str]) -> Column:
        numbers = np.fromiter(map(self.numbers.__getitem__, names), np.int64, len(names))
        self.names += reversed([*islice(reversed(self.numbers), len(self.numbers) - len(self.names))])
        return numbers


class Census:
    def __init__(self) -> None:
        self.values, self.bags = Numbering(), Numbering()
        self.bag_of_value = np.zeros(0, np.int64)
        self.totals = np.zeros(0, np.int64)  # of each value, over the classes
        self.cells: dict[str, tuple[Column, Column]] = {}  # by class: its values in order, and their counts
        self._by_value: tuple[Column, Column, Column] | None = None

    def apply(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        """Takes in new totals, by class and value."""
        self._by_value = None
        for label, entries in counts.items():
            old_values, old_counts = self.cells.get(label, np.zeros((2, 0), np.int64))
            values = np.concatenate([self.values.add(entries), old_values])
            numbers = np.concatenate([np.fromiter(entries.values(), np.int64, len(entries)), old_counts])
            values, latest = np.unique(values, return_index=True)
            is_live = numbers[latest] > 0
            self.cells[label] = values[is_live], numbers[latest][is_live]
        bags = self.bags.add([*map(bag_of, self.values.names[len(self.bag_of_value) :])])
        self.bag_of_value = np.concatenate([self.bag_of_value, bags])
        self.totals = np.zeros(len(self.bag_of_value), np.int64)
        for values, numbers in self.cells.values():
            self.totals[values] += numbers

    def by_bag(self, values: Column | slice, weights: Column) -> Column:
        return np.bincount(self.bag_of_value[values], weights, len(self.bags.names)).astype(np.int64)

    def counts_of(self, values: Column) -> list[dict[str, int]]:
        """For each of these values, its counts above zero by class."""
        if self._by_value is None:
            self._by_value = self._sorted_by_value()
        (owners, classes, counts), labels = self._by_value, list(self.cells)
        spans = map(slice, np.searchsorted(owners, values), np.searchsorted(owners, values + 1))
        return [dict(zip(map(labels.__getitem__, classes[at]), counts[at].tolist(), strict=True)) for at in spans]

    def _sorted_by_value(self) -> tuple[Column, Column, Column]:
        values, counts = np.concatenate([np.zeros((2, 0), np.int64), *self.cells.values()], axis=1)
        classes = np.repeat(np.arange(len(self.cells)), [len(own) for own, _ in self.cells.values()])
        order = np.argsort(values, kind="stable")
        return values[order], classes[order], counts[order]
