"""The pipeline from records to predictions: decode, read, remember, learn and classify."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, repeat, starmap
from typing import Any, NamedTuple

import numpy as np

from streambayes.core.chores import Chores, once
from streambayes.core.decoding import Value, decode_all
from streambayes.core.events import EventReader, Events
from streambayes.core.jit import Array
from streambayes.core.lessons import Lessons
from streambayes.core.memory import Memory, Plan, Recall
from streambayes.core.model import Model, Verdicts
from streambayes.core.picking import pick
from streambayes.core.predictions import (
    DECIMALS,
    LineSource,
    Prediction,
    RecordSource,
    predictions_of,
    strongest_evidence,
)
from streambayes.core.recollection import Recollection
from streambayes.core.tally import Tally, Tests
from streambayes.core.walk import CLASSIFY, LEARN
from streambayes.settings import Settings

MOST_CLASSES = 1000
MOST_RECORDS = 2000
_READ_AT_ONCE = 500  # as Python objects, more events than this would not stay in the CPU's cache
_MOST_BYTES = 1 << 20


class Batch(NamedTuple):
    """Consecutive records of a partition, or lines of a file, which has no partition."""

    topic: str
    partition: int | None
    offsets: Sequence[int]
    values: Sequence[Value]
    timestamps: Sequence[int] | None = None  # needed with `remember`
    ids: Sequence[Any] | None = None  # if they are not in the values
    only_labels: bool = False

    def part(self, start: int, end: int) -> "Batch":
        timestamps, ids = self.timestamps and self.timestamps[start:end], self.ids and self.ids[start:end]
        return self._replace(
            offsets=self.offsets[start:end], values=self.values[start:end], timestamps=timestamps, ids=ids
        )


class Part(NamedTuple):
    """As much of a batch as the model takes at once."""

    batch: Batch
    read: Callable[[], Events]


class Outcome(NamedTuple):
    """What came of a batch's first `taken` records. Places are indices into the batch."""

    taken: int
    places: list[int]  # of the predictions
    predict: Callable[[], list[Prediction]]
    refused: dict[int, str]  # reasons, by place
    tests: Tests
    events: Events
    counts: Counter[str]
    is_upkeep_due: bool

    @property
    def predictions(self) -> list[Prediction]:
        """Made when first asked for, which may be while the model is at work again."""
        return self.predict()


class Classifier:
    def __init__(self, settings: Settings, model: Model, recall: Recall) -> None:
        self.settings, self.model, self._recall = settings, model, recall
        self.reader = EventReader(settings)
        self.lessons: Lessons | None = None  # if other workers learn too
        self.start_afresh()

    def start_afresh(self) -> None:
        """Drops the tallies and recollections that are not yet written."""
        self.tally = Tally()
        span_ms = self.settings.remember_ms
        self.memory = Memory(span_ms, self._recall, self.tally.totals) if span_ms else None

    def parts(self, batch: Batch) -> list[Part]:
        """Each stays in the CPU's caches, and adds a bounded amount to the model."""
        values, bounds = batch.values, [0]
        while (start := bounds[-1]) < len(values):
            end = min(start + MOST_RECORDS, len(values))
            while end - start > 1 and _size(values[start:end]) > _MOST_BYTES:
                end = (start + end) // 2
            bounds.append(end)
        return [Part(part, once(self._read, part)) for part in starmap(batch.part, pairwise(bounds))]

    def work_through(
        self, part: Part, learn: bool = True, publish: bool = True, chores: Chores = ()
    ) -> Iterator[tuple[Batch, Outcome]]:
        """Takes the whole part, and meanwhile does the chores. See to an outcome's upkeep before asking for the next.

        A replay learns without publishing. A rewound group publishes without learning.
        """
        batch, events = part.batch, part.read()
        while (outcome := self.process(batch, learn, publish, events, chores)).taken < len(batch.values):
            yield batch, outcome
            batch, events, chores = batch.part(outcome.taken, len(batch.values)), events.after(outcome.taken), ()
        yield batch, outcome

    def _read(self, part: Batch) -> Events:
        if part.only_labels:
            return self.reader.read_labels(decode_all(part.values), part.ids)
        events = self.reader.read_values(part.values[:_READ_AT_ONCE], part.ids and part.ids[:_READ_AT_ONCE])
        for start in range(_READ_AT_ONCE, len(part.values), _READ_AT_ONCE):
            span = slice(start, start + _READ_AT_ONCE)
            events.extend(self.reader.read_values(part.values[span], part.ids and part.ids[span]), start)
        return events

    def process(
        self, batch: Batch, learn: bool = True, publish: bool = True, events: Events | None = None, chores: Chores = ()
    ) -> Outcome:
        """Takes one part, or as much of it as comes before upkeep is due."""
        events = events or self._read(batch)
        plan = self._plan(batch, events, learn)
        verdicts = self.model.apply(plan.actions, plan.labels, plan.features, self.settings.evidence > 0, chores)
        if self.lessons:
            self.lessons.note(verdicts)
        done = len(verdicts.rows)
        last_event = plan.events[done - 1] if verdicts.is_upkeep_due else len(events.places) - 1
        taken = events.places[last_event] + 1 if verdicts.is_upkeep_due else len(batch.values)
        refused = {place: reason for place, reason in sorted(events.refused.items()) if place < taken}

        rows = np.flatnonzero(verdicts.actions == CLASSIFY)
        asked = _at(plan.events, rows.tolist()) if publish else []
        places = _at(events.places, asked)
        predict = once(self._predict, batch, verdicts, rows, places, pick(events.ids, asked))
        if self.settings.evidence:
            predict()  # while the values have these numbers

        is_tested = verdicts.actions == LEARN
        if self.memory and learn:
            is_tested[[row for row in plan.untested if row < done]] = False
            served = dict(zip(rows.tolist(), predict(), strict=False))
            for row, recollection in self.memory.settle(plan, last_event + 1, served).items():
                is_tested[row] = True
                self._test_as_served(verdicts.rows[row], recollection)
        tests = Tests(verdicts.labels[is_tested], verdicts.rows.compress(is_tested))
        counts = Counter(
            records=taken,
            predictions=len(rows),
            abstentions=int(np.count_nonzero(verdicts.rows["reason"][rows])),
            dead_letters=len(refused),
            skipped=taken - (last_event + 1) - len(refused),
        )
        if learn:
            self.tally.add(tests, self.model.classes)
            self.tally.totals.update(counts)
        counts["labels"] = int(np.count_nonzero(verdicts.actions == LEARN))
        return Outcome(taken, places, predict, refused, tests, events, counts, verdicts.is_upkeep_due)

    def _plan(self, batch: Batch, events: Events, learn: bool) -> Plan:
        if not self.model.class_numbers.keys() >= set(events.labels):
            self._admit_classes(events)
        count = len(events.labels)
        if not learn:
            asked = [] if batch.only_labels else [event for event in range(count) if events.labels[event] is None]
            return Plan(asked, [CLASSIFY] * len(asked), [None] * len(asked), [events.features[each] for each in asked])
        if not self.memory:
            return Plan(range(count), bytes(map(bool, events.labels)), events.labels, events.features)  # LEARN is 1
        assert batch.timestamps is not None
        versions = [
            (batch.timestamps[at], batch.topic, batch.partition or 0, batch.offsets[at]) for at in events.places
        ]
        plan = self.memory.plan(events, versions, int(self.model.progress.get("halvings") or 0))
        for label in dict.fromkeys(filter(None, plan.labels)):
            self.model.add_class(label)
        return plan

    def _admit_classes(self, events: Events) -> None:
        for name in dict.fromkeys(filter(None, events.labels)):
            if len(self.model.classes) < MOST_CLASSES:
                self.model.add_class(name)
        reason = f"the label would be a new class past the limit of {MOST_CLASSES:,}; is label_field right?"
        for place, label in zip(events.places, events.labels, strict=True):
            if label not in self.model.class_numbers:
                events.refused[place] = reason
        events.drop_refused()

    def _predict(
        self, batch: Batch, verdicts: Verdicts, rows: Array, places: list[int], ids: Iterable[Any]
    ) -> list[Prediction]:
        if not places:
            return []
        offsets = pick(batch.offsets, places)
        sources: Iterable[Any] = map(LineSource, repeat(batch.topic), offsets)
        if batch.partition is not None:
            sources = map(RecordSource, repeat(batch.topic), repeat(batch.partition), offsets)
        predictions = predictions_of(self.model, verdicts.rows.take(rows), self.settings.model, ids, sources)
        if self.settings.evidence:
            for prediction, row in zip(predictions, rows.tolist(), strict=True):
                prediction.evidence = strongest_evidence(self.model, verdicts, row, self.settings.evidence)
        if self.settings.include_event:
            for prediction, document in zip(predictions, decode_all([batch.values[at] for at in places]), strict=True):
                prediction.event = self.reader.unwrap(document)
        return predictions

    def _test_as_served(self, verdict: Any, recollection: Recollection) -> None:
        assert recollection.served and recollection.label
        label, probabilities = recollection.served
        verdict["label"] = self.model.class_numbers.get(label, -1)
        if verdict["truth"] >= 0:  # classes that were not shown share what the others left
            others = max(self.model.state["live_classes"] - len(probabilities), 1)
            truth = probabilities.get(recollection.label, (1 - sum(probabilities.values())) / others)
            verdict["truth"] = max(truth, 0.5 * 10**-DECIMALS) if probabilities else -1


def _at(indices: Sequence[int], chosen: list[int]) -> list[int]:
    """Most often nothing was left out, and each index is its own place."""
    return chosen if indices == range(len(indices)) else list(pick(indices, chosen))


def _size(values: Sequence[Any]) -> int:
    try:
        return sum(map(len, values))
    except TypeError:
        return sum(len(value) for value in values if isinstance(value, bytes))
