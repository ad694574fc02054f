"""A model in memory: it learns and classifies batches of features."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from streambayes.core import tables
from streambayes.core.chores import Chores, beside
from streambayes.core.counting import list_cells
from streambayes.core.jit import Array, enlarged, unchecked
from streambayes.core.names import FIELD_PAIR, PRIOR, WORD_PAIR, field_of
from streambayes.core.picking import pick
from streambayes.core.vocabulary import NAMES_AT_ONCE, Encoding, Vocabulary, encoding_of
from streambayes.core.walk import CLASSIFY, NEEDS_CELLS, NEEDS_NAMES, NEEDS_ROWS, UPKEEP_DUE, walk
from streambayes.core.weighting import first_weight
from streambayes.settings import ModelSettings

log = logging.getLogger(__name__)
_walk = unchecked(walk)
_NO_SHARES = np.zeros(0)
_ONE_QUESTION = np.frombuffer(bytes([CLASSIFY]), np.uint8), np.array([-1], np.int64)


class Verdicts(NamedTuple):
    """What the model made of each row before acting on it. There are fewer than were asked for if upkeep fell due."""

    rows: Array  # of tables.VERDICT
    actions: Array
    labels: Array  # class numbers, or -1
    is_upkeep_due: bool
    values: Array  # every row's known values, parted by `bounds`
    bounds: Array
    shares: Array  # if asked for: each value's part in its row's margin


class Model:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary()
        self.tables = tables.new_tables()
        self.classes: list[str] = []
        self.class_numbers: dict[str | None, int] = {None: -1}
        self.bags: dict[str, int] = {}
        self.fields: dict[str, int] = {}
        self.progress: dict[str, str] = {}  # as in a snapshot
        self.stored_labels = 0

        self.state: Any = self.tables.state[0]
        self.state["alpha"], self.state["is_weighted"] = settings.alpha, settings.scoring == "weighted"
        self.state["min_confidence"], self.state["most_counts"] = settings.min_confidence, settings.max_counts
        self.state["halving_at"] = settings.half_life or np.iinfo(np.int64).max
        self.state["has_thresholds"], self.state["run_class"] = bool(settings.thresholds), -1
        self.vocabulary.add([f"{PRIOR}="])  # so that the prior is the first bag
        self.make_room()

    def apply(
        self,
        actions: Sequence[int],
        labels: Sequence[str | None],
        features: Sequence[bytes],
        explain: bool = False,
        chores: Chores = (),
    ) -> Verdicts:
        """Acts on each row in turn, and does the chores meanwhile. Each label must be a class: see `add_class`."""
        codes, encoding = np.frombuffer(bytes(actions), np.uint8), encoding_of(features)
        numbers = np.fromiter(pick(self.class_numbers, labels), np.int64, len(codes))
        rows, shares = np.zeros(len(codes), tables.VERDICT), np.zeros(len(encoding.text)) if explain else _NO_SHARES
        stop, done = beside(chores, partial(self._walk, encoding, codes, numbers, rows, shares))
        return Verdicts(rows[:done], codes[:done], numbers[:done], stop == UPKEEP_DUE, *encoding[2:], shares)

    def classify(self, features: bytes) -> Array:
        """The rows of `apply` for one question, with less ado."""
        rows = np.zeros(1, tables.VERDICT)
        self._walk(encoding_of([features]), *_ONE_QUESTION, rows, _NO_SHARES)
        return rows

    def _walk(self, encoding: Encoding, codes: Array, numbers: Array, rows: Array, shares: Array) -> tuple[int, int]:
        vocabulary, progress = self.vocabulary, (0, 0, 0)
        while True:
            names = vocabulary.table, vocabulary.bags, vocabulary.queue
            stop, progress = _walk(self.tables, *names, encoding, codes, numbers, rows, shares, progress)
            if stop <= UPKEEP_DUE:
                return stop, progress[-1]
            {NEEDS_NAMES: vocabulary.grow, NEEDS_ROWS: self.make_room, NEEDS_CELLS: self.add_cells}[stop]()

    def add_class(self, name: str) -> int:
        """The class takes no part in scoring until it has an event."""
        if name in self.class_numbers:
            return self.class_numbers[name]
        if twin := next((other for other in self.classes if other.casefold() == name.casefold()), None):
            log.warning("classes %r and %r differ only in letter case; `streambayes merge` joins them", twin, name)
        for other in self.settings.thresholds if name not in self.settings.thresholds else ():
            if other.casefold() == name.casefold():
                log.warning("the threshold for %r does not apply to the class %r: letter case counts", other, name)
        number = self.class_numbers[name] = len(self.classes)
        self.classes.append(name)
        count = self.state["classes"] = len(self.classes)
        t = self.tables = self.tables._replace(classes=enlarged(self.tables.classes, count))
        t.classes["holder"][:count] = in_order = sorted(range(count), key=self.classes.__getitem__)
        t.classes["rank"][in_order] = range(count)
        t.classes["threshold"][number] = self.settings.thresholds.get(name, np.inf)
        t.bags["stale"] = tables.ALL_STALE
        self._fit_bags()
        return number

    def add_cells(self) -> None:
        self.tables = self.tables._replace(cells=enlarged(self.tables.cells, len(self.tables.cells) + 1))

    def cells_of(self, values: Array) -> tuple[Array, Array]:
        """For every cell of these values: the index of its value among them, and its own in the table."""
        owners = np.repeat(np.arange(len(values)), self.tables.values["size"][values])
        cells = np.empty(len(owners), np.int64)
        list_cells(self.tables, values, cells)
        return owners, cells

    def keep_values(self, kept: Array) -> None:
        """Numbers these values anew, in the same order, with their bags. The others must have no counts."""
        old, self.vocabulary = self.vocabulary, Vocabulary()
        for start in range(0, len(kept), NAMES_AT_ONCE):
            self.vocabulary.add(old.names(kept[start : start + NAMES_AT_ONCE]))
        del old
        values = np.zeros(len(kept) * 3 // 2 + 1, tables.VALUE)  # its end takes no memory until it is used
        self.tables.values.take(kept, out=values[: len(kept)], mode="clip")
        values["bag"][: len(kept)], self.state["values"] = self.vocabulary.bags_from(0), len(kept)

        t, names = self.tables, self.vocabulary.bag_names_from(0)
        rows = [self.bags[name] for name in names]
        bags, self.bags, self.fields = t.bags[rows], {name: bag for bag, name in enumerate(names)}, {}
        bags["field"] = [self.fields.setdefault(field_of(name), len(self.fields)) for name in names]
        is_live = (bags["distinct"] > 0) & ~bags["is_field_pair"]
        self.tables = t._replace(
            values=values,
            changed_values=np.zeros(len(values), np.uint32),
            bags=bags,
            fields=np.bincount(bags["field"][is_live], minlength=len(bags)).astype(np.int32),
            sums=t.sums[rows],
            floors=t.floors[rows],
        )

    def make_room(self) -> None:
        """Gives the vocabulary's new values and bags their rows."""
        first, count = int(self.state["values"]), len(self.vocabulary)
        if first == count:
            return
        self.state["values"] = count
        if count > len(self.tables.values):
            values = enlarged(self.tables.values, count)
            self.tables = self.tables._replace(
                values=values, changed_values=enlarged(self.tables.changed_values, len(values))
            )
        self.tables.values["bag"][first:count] = self.vocabulary.bags_from(first)
        if names := self.vocabulary.bag_names_from(len(self.bags)):
            self._add_bags(names)

    def _add_bags(self, names: list[str]) -> None:
        first = len(self.bags)
        self.bags.update(zip(names, range(first, first + len(names)), strict=True))
        self._fit_bags()
        rows = self.tables.bags[first : len(self.bags)]
        rows["field"] = [self.fields.setdefault(field_of(name), len(self.fields)) for name in names]
        rows["is_field_pair"] = [FIELD_PAIR in name for name in names]
        rows["is_pair"] = rows["is_field_pair"] | [name.endswith(WORD_PAIR) for name in names]
        rows["scale"] = np.where(~rows["is_pair"] & ["#" in name for name in names], 1 / 3, 1)  # a number's roundings
        rows["weight"], rows["stale"] = [first_weight(name) for name in names], tables.ALL_STALE

    def _fit_bags(self) -> None:
        t, bags, classes = self.tables, len(self.bags), len(self.classes)
        self.tables = t._replace(
            bags=enlarged(t.bags, bags),
            fields=enlarged(t.fields, bags),
            scored_bags=enlarged(t.scored_bags, bags),
            sums=enlarged(t.sums, bags, classes),
            floors=enlarged(t.floors, bags, classes),
        )
