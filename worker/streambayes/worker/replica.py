"""A worker's copy of the model, and its dealings with Redis."""

import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import Any

from streambayes.core import history
from streambayes.core.absorbing import absorb, load, take_back
from streambayes.core.classifier import Classifier
from streambayes.core.draining import drain
from streambayes.core.lessons import Lessons
from streambayes.core.recollection import parse
from streambayes.core.snapshot import Snapshot
from streambayes.core.upkeep import keep_up
from streambayes.errors import Stale
from streambayes.kafka.protocol import Committed
from streambayes.settings import Layer, resolve
from streambayes.store import Writer
from streambayes.worker.agreement import agree_on_settings, noted
from streambayes.worker.positions import Position, check_repair, stored_offset

_SHARED = ("totals", "progress", "repairs", "partitions", "offsets", "meta")


class Replica:
    """`prepare` and `receive` are for the loop's thread. Between the two, another may be in `exchange`."""

    classifier: Classifier
    catch_up: Callable[[], None]  # lets any exchange end, and receives what Redis has had since

    def __init__(self, given: Layer, store: Writer, group_offsets: Callable[[], Collection[Committed]]) -> None:
        self._given, self.store, self._group_offsets = given, store, group_offsets
        self.settings = resolve(given)
        self.shared = Snapshot()  # the small hashes, as Redis has them
        self._noted_settings: dict[str, Any] = {}
        self._sent = Snapshot()
        self._sweep_cursor = self._swept_at_total = 0

    def committed(self, position: Position) -> Committed:
        return position.committed(
            max(self.shared.repairs, default=""), self._noted_settings, self.settings.output_topic
        )

    def load(self) -> None:
        """Drops this copy for the one in Redis."""
        vars(self).pop("classifier", None)  # first, so that two copies are never in memory
        self.store.check_eviction()
        self.store.finish()
        snapshot = self.store.load()
        check_repair(max(self.shared.repairs, default=""), snapshot)
        self.settings = agree_on_settings(self._given, self.shared, snapshot, self.store, self._group_offsets)
        self._noted_settings = noted(self.settings)
        self.shared = Snapshot.of({key: snapshot.hash(key) for key in _SHARED})
        self.classifier = Classifier(self.settings, load(self.settings, snapshot), self._recall)
        self._sent, self._swept_at_total = Snapshot(), snapshot.totals.get("remembered", 0)

    @property
    def is_alone(self) -> bool:
        """Whether this worker has all the partitions of its topics, as `take_on` was told."""
        return self.classifier.lessons is None

    def take_on(self, is_alone: bool) -> None:
        self.classifier.lessons = None if is_alone else Lessons(self.classifier.model)

    def prepare(self, positions: Collection[Position], with_upkeep: bool) -> tuple[Snapshot, Snapshot, dict[str, int]]:
        """The arguments of `exchange`: all that was learned since the last time, and what Redis must still have."""
        model, memory = self.classifier.model, self.classifier.memory
        upkeep = keep_up(model) if with_upkeep else Snapshot()
        change = drain(model, as_totals=self.is_alone and not self.store.has_company)
        change.update(upkeep)
        guards = ["generation", *change.progress.keys() & {"upkeeps"}]
        expected = Snapshot(progress={name: self.shared.progress.get(name, "") for name in guards})
        for position in positions:
            if position.learned != position.stored:
                name = str(position.partition)
                expected.offsets[name] = self.shared.offsets.get(name, "")
                change.offsets[name], change.partitions[name] = str(position.learned), str(position.mark)
                position.stored = position.learned
        self.classifier.tally.drain_into(change)
        change.lessons = self.classifier.lessons.drain() if self.classifier.lessons else {}
        change.remembered, revisions = memory.drain() if memory else ({}, {})
        if change.totals:
            change.history = history.entries(self._totals_after(change), time.time())
        self._sent = change
        return change, expected, revisions

    def exchange(
        self, published: Future[None], change: Snapshot, expected: Snapshot, revisions: Mapping[str, int]
    ) -> Snapshot:
        """Writes the change once Kafka has committed what goes with it. Returns what other workers wrote."""
        published.result()
        if change:
            self.store.write(change, expected, revisions)
        else:
            self.store.finish()
        return self.store.changes()

    def receive(self, changes: Snapshot, positions: Collection[Position]) -> None:
        """Takes in what `exchange` returned."""
        sent, self._sent = self._sent, Snapshot()
        generation = self.shared.progress.get("generation")
        self.shared.totals = self._totals_after(sent)
        self.shared.apply(Snapshot(progress=sent.progress, partitions=sent.partitions, offsets=sent.offsets))
        if self.classifier.memory:
            self.classifier.memory.written()
        if not changes:
            return
        self.shared.apply(Snapshot.of({key: changes.hash(key) for key in _SHARED}))
        if self.shared.progress.get("generation") != generation:
            raise Stale("the model was repaired, or its settings changed")
        if any(stored_offset(each.partition, self.shared) != each.stored for each in positions):
            raise Stale("another worker learned from this one's partitions")
        if self.classifier.lessons:
            self.classifier.lessons.study(changes.lessons)
        absorb(self.classifier.model, changes)

    def take_back(self) -> None:
        """Undoes the change that Redis refused, and all learned since. Much quicker than `load`."""
        if "upkeeps" in self._sent.progress or self._sent.has_totals:
            self.load()
            return
        model = self.classifier.model
        take_back(model, self._sent)
        take_back(model, drain(model))
        self.classifier.start_afresh()
        self._sent = Snapshot()
        self.receive(self.store.changes(), ())

    def expire(self, now: int) -> None:
        """Looks over the remembered ids faster than they come, and forgets those that no record can reach."""
        if memory := self.classifier.memory:
            total = self.shared.totals.get("remembered", 0)
            left, self._swept_at_total = 1000 + 2 * (total - self._swept_at_total), total
            while left > 0:
                self._sweep_cursor, entries = self.store.page("remembered", self._sweep_cursor, min(left, 5000))
                memory.expire(entries, now)
                left = left - 5000 if self._sweep_cursor else 0

    def _recall(self, ids: list[str]) -> list[str | None]:
        """A correction subtracts what an id taught, so this copy must have those counts, whoever learned them."""
        texts = self.store.recall(ids)
        if any(parse(text).lesson for text in filter(None, texts)):
            self.catch_up()
        return texts

    def _totals_after(self, change: Snapshot) -> dict[str, int]:
        totals = self.shared.totals
        return {name: totals.get(name, 0) + change.totals.get(name, 0) for name in totals | change.totals}
