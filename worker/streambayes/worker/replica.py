"""A worker's copy of the model, and its dealings with Redis."""

import logging
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future

from streambayes.core import history
from streambayes.core.absorbing import absorb, load, take_back
from streambayes.core.classifier import Classifier
from streambayes.core.draining import drain
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import differences, meta_of, settings_for, stored_in
from streambayes.core.upkeep import keep_up
from streambayes.errors import Stale
from streambayes.settings import Layer, ModelSettings, Settings, resolve
from streambayes.store import Writer
from streambayes.worker.positions import Position, check_repair

log = logging.getLogger(__name__)
_SHARED = ("totals", "progress", "repairs", "partitions", "offsets", "meta")


class Replica:
    """`prepare` and `receive` are for the loop's thread. Between the two, another may be in `exchange`."""

    classifier: Classifier

    def __init__(self, given: Layer, store: Writer) -> None:
        self._given, self.store = given, store
        self.settings = resolve(given)
        self.shared = Snapshot()  # the small hashes, as Redis has them
        self._sent = Snapshot()
        self._sweep_cursor = self._swept_at_total = 0

    @property
    def latest_repair(self) -> str:
        return max(self.shared.repairs, default="")

    def load(self) -> None:
        """Drops this copy for the one in Redis."""
        vars(self).pop("classifier", None)  # first, so that two copies are never in memory
        self.store.check_eviction()
        self.store.finish()
        snapshot = self.store.load()
        check_repair(self.latest_repair, snapshot)
        self.settings = self._agree_on_settings(snapshot)
        self.shared = Snapshot(**{key: snapshot.hash(key) for key in _SHARED})
        self.classifier = Classifier(self.settings, load(self.settings, snapshot), self.store.recall)
        self._sent, self._swept_at_total = Snapshot(), snapshot.totals.get("remembered", 0)

    def prepare(self, positions: Collection[Position], with_upkeep: bool) -> tuple[Snapshot, Snapshot, dict[str, int]]:
        """The arguments of `exchange`: all that was learned since the last time, and what Redis must still have."""
        model, memory = self.classifier.model, self.classifier.memory
        change = keep_up(model) if with_upkeep else drain(model)
        guards = ["generation", *change.progress.keys() & {"upkeeps"}]
        expected = Snapshot(progress={name: self.shared.progress.get(name, "") for name in guards})
        for position in positions:
            if position.learned != position.stored:
                name = str(position.partition)
                expected.offsets[name] = self.shared.offsets.get(name, "")
                change.offsets[name], change.partitions[name] = str(position.learned), str(position.mark)
                position.stored = position.learned
        self.classifier.tally.drain_into(change)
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
        self.shared.apply(Snapshot(**{key: changes.hash(key) for key in _SHARED}))
        if self.shared.progress.get("generation") != generation:
            raise Stale("the model was repaired, or its settings changed")
        if any(self.shared.offsets.get(str(each.partition)) != str(each.stored) for each in positions):
            raise Stale("another worker learned from this one's partitions")
        absorb(self.classifier.model, changes)

    def take_back(self) -> None:
        """Undoes the change that Redis refused, and all learned since. Much quicker than `load`."""
        if "upkeeps" in self._sent.progress:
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

    def _totals_after(self, change: Snapshot) -> dict[str, int]:
        totals = self.shared.totals
        return {name: totals.get(name, 0) + change.totals.get(name, 0) for name in totals | change.totals}

    def _agree_on_settings(self, snapshot: Snapshot) -> Settings:
        """At the start, this worker's settings win. From then on the latest do, also if Redis has lost them."""
        known = self.shared.meta
        if not known:
            settings = settings_for(self._given, snapshot)
            meta = meta_of(settings)
        else:
            meta = max(snapshot.meta, known, key=lambda each: float(each.get("changed_at", 0)))
            own = {name: value for name, value in self._given.items() if name not in ModelSettings.__struct_fields__}
            settings = resolve(own, stored_in(meta))
        if stored_in(meta) != stored_in(snapshot.meta):
            change = Snapshot(meta=meta, progress={"generation": meta["changed_at"]})
            self.store.write(change, Snapshot(progress={"generation": snapshot.progress.get("generation", "")}))
            for difference in differences(stored_in(snapshot.meta), stored_in(meta)):
                log.info("changed a setting for all of the model's workers: %s", difference)
            snapshot.apply(change)
        return settings
