"""Late, repeated and corrected labels: for one id, the last label and the last features win."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from streambayes.core.events import Events, has_id
from streambayes.core.predictions import Prediction
from streambayes.core.recollection import Recollection, Version, key_of, parse, serialize
from streambayes.core.walk import CLASSIFY, LEARN, UNLEARN

Recall = Callable[[list[str]], Sequence[str | None]]
_NOTHING = Recollection()


class _Update(NamedTuple):
    event: int
    key: str
    recollection: Recollection
    is_forgotten: bool  # what was known before had expired
    classify_row: int | None
    first_lesson_row: int | None


@dataclass(slots=True)
class Plan:
    """The rows that the model is to act on. An event has none, one or several, and any LEARN row is its last."""

    events: Sequence[int]
    actions: Sequence[int]
    labels: Sequence[str | None]
    features: Sequence[bytes]
    untested: list[int] = field(default_factory=list)  # LEARN rows whose own verdict was not made blind
    updates: list[_Update] = field(default_factory=list)


class Memory:
    def __init__(self, span_ms: int, recall: Recall, totals: Counter[str]) -> None:
        self._span_ms, self._recall, self._totals = span_ms, recall, totals
        self.changed: dict[str, Recollection] = {}
        self._expected: dict[str, int] = {}  # the revision in Redis of each id that is changed or at hand
        self._being_written: dict[str, Recollection] = {}
        self._known: dict[str, Recollection] = {}

    def plan(self, events: Events, versions: Sequence[Version], halvings: int) -> Plan:
        """Changes nothing yet: see `settle`."""
        keys = [key_of(event_id) if has_id(event_id) else None for event_id in events.ids]
        self._known = self._look_up({key for key in keys if key is not None})
        latest = dict(self._known)
        rows: list[tuple[int, int, str | None, bytes]] = []
        plan = Plan((), (), (), ())
        for event, (key, label, features) in enumerate(zip(keys, events.labels, events.features, strict=True)):
            classify_row = None
            if label is None and not events.only_labels:
                classify_row = len(rows)
                rows.append((event, CLASSIFY, None, features))
            if key is None:
                if label is not None:
                    rows.append((event, LEARN, label, features))
                continue

            old, version = latest[key], versions[event]
            if is_forgotten := old is not _NOTHING and version[0] - old.time > self._span_ms:
                old = _NOTHING
            new = _updated(old, version, features, label, events.only_labels)
            first_lesson_row = None
            if new.lesson != old.lesson:
                if old.lesson and _outlived(halvings - old.halvings, key):
                    rows.append((event, UNLEARN, old.label, old.features.encode()))
                if new.lesson:
                    new.halvings = halvings
                    if old.features or not features or label is None:
                        plan.untested.append(len(rows))
                        first_lesson_row = None if old.lesson else len(rows)
                    rows.append((event, LEARN, new.label, new.features.encode()))
            if new != old:
                latest[key] = new
                plan.updates.append(_Update(event, key, new, is_forgotten, classify_row, first_lesson_row))
        if rows:
            plan.events, plan.actions, plan.labels, plan.features = zip(*rows, strict=True)
        return plan

    def settle(self, plan: Plan, events: int, served: Mapping[int, Prediction]) -> dict[int, Recollection]:
        """Keeps what the plan's first `events` events changed, with the predictions published for them, by row.

        Returns the rows that learned an id's first label after a prediction for it was served.
        """
        late_tests = {}
        for event, key, new, is_forgotten, classify_row, first_lesson_row in plan.updates:
            if event >= events:
                break
            old = self.changed.get(key) or self._known[key]
            self._expected.setdefault(key, old.revision)
            self._totals["remembered"] += old is _NOTHING
            self._totals["waiting_labels"] += new.is_waiting - old.is_waiting
            self._totals["unmatched_labels"] += is_forgotten and old.is_waiting
            new.served = None if is_forgotten else old.served
            if classify_row is not None and classify_row in served:
                new.served = served[classify_row].label, served[classify_row].probabilities
            if first_lesson_row is not None and new.served:
                late_tests[first_lesson_row] = replace(new)
            if new.lesson:
                new.served = None
            self.changed[key] = new
        return late_tests

    def expire(self, stored: Mapping[str, str], now: int) -> None:
        """Forgets those of these ids that no record from `now` on can reach. What they taught stays counted."""
        for key, text in stored.items():
            if key not in self.changed and key not in self._being_written:
                self._expire(key, parse(text), now)

    def expire_unwritten(self, now: int) -> None:
        """For a memory that has no Redis behind it."""
        for key, recollection in list(self.changed.items()):
            if self._expire(key, recollection, now):
                del self.changed[key], self._expected[key]

    def drain(self) -> tuple[dict[str, str], dict[str, int]]:
        """The entries to write, and the revisions that Redis must still have. Call `written` once it is done."""
        changed, expected = self.changed, self._expected
        self.changed, self._expected, self._being_written = {}, {}, changed
        for recollection in changed.values():
            if recollection is not _NOTHING:
                recollection.revision = random.randrange(1, 10**12)
        return {key: "" if each is _NOTHING else serialize(each) for key, each in changed.items()}, expected

    def written(self) -> None:
        self._being_written = {}

    def _expire(self, key: str, recollection: Recollection, now: int) -> bool:
        if is_expired := now - recollection.time > self._span_ms:
            self._expected.setdefault(key, recollection.revision)
            self.changed[key] = _NOTHING
            self._totals["waiting_labels"] -= recollection.is_waiting
            self._totals["unmatched_labels"] += recollection.is_waiting
        return is_expired

    def _look_up(self, keys: set[str]) -> dict[str, Recollection]:
        known = {key: found for key in keys if (found := self.changed.get(key) or self._being_written.get(key))}
        if others := list(keys - known.keys()):
            texts = self._recall(others)
            known.update((key, parse(text) if text else _NOTHING) for key, text in zip(others, texts, strict=True))
        return known


def _updated(
    old: Recollection, version: Version, features: bytes, label: str | None, may_retract: bool
) -> Recollection:
    new = replace(old)
    if features and (old.features_from is None or version > old.features_from):
        new.features, new.features_from = features.decode(), version
    if (label is not None or may_retract) and (old.label_from is None or version > old.label_from):
        new.label, new.label_from = label, version
    return new


def _outlived(halvings: int, key: str) -> bool:
    """Each halving left half of an event's counts, so subtracting them this seldom takes away what is left."""
    return halvings <= 0 or random.Random(f"{key} {halvings}").random() < 0.5**halvings
