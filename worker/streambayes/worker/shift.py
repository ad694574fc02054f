"""The work from one recovery to the next: some partitions, and what has come of their records so far."""

from collections import Counter
from collections.abc import Collection

from streambayes.core.classifier import MOST_RECORDS, Outcome
from streambayes.core.compacting import compact, is_sparse
from streambayes.worker.committer import Committer
from streambayes.worker.feed import BACKLOG, Feed, Stretch
from streambayes.worker.outbox import Outbox
from streambayes.worker.positions import Position
from streambayes.worker.replica import Replica
from streambayes.worker.watch import Watch

_MOST_UNSAVED_COUNTS = 1_000_000
_MOST_UNSAVED_IDS = 15_000  # the commit script looks at each


class Shift:
    def __init__(
        self,
        positions: list[Position],
        replica: Replica,
        committer: Committer,
        feed: Feed,
        outbox: Outbox,
        watch: Watch,
    ) -> None:
        self.positions: Collection[Position] = positions
        self._by_partition = {position.partition: position for position in positions}
        self._replica, self._committer = replica, committer
        self.feed, self._outbox, self._watch = feed, outbox, watch
        # The group must hear of a repair, or a new offset, though no record follows.
        self._moved = {each.partition for each in positions if replica.committed(each) != each.found}
        self._counts: Counter[str] = Counter()
        self._oldest_ms = 0
        replica.catch_up = self._catch_up

    @property
    def is_unsaved(self) -> bool:
        return any(position.learned != position.stored for position in self.positions)

    @property
    def has_predictions(self) -> bool:
        return self._counts["predictions"] > 0

    def take(self, limit: int) -> int:
        """Takes what the feed has, in whole stretches up to the limit. Returns how many records that was."""
        taken = 0
        while stretch := self.feed.take(limit - taken if taken else MOST_RECORDS):
            self._process(stretch)
            taken += stretch.size
        return taken

    def publish(self) -> None:
        offsets = {each: self._replica.committed(self._by_partition[each]) for each in self._moved}
        self._committer.publish(self._outbox.take(), offsets, self._counts, self._oldest_ms)
        self._moved, self._counts, self._oldest_ms = set(), Counter(), 0

    def settle(self, with_upkeep: bool = False) -> None:
        """Returns once Kafka and, if it is up, Redis have everything."""
        self.publish()
        self._committer.save(self.positions, with_upkeep)
        self._committer.await_saved(self.positions)
        self._committer.await_published()

    def finish(self, limit: int) -> None:
        """Takes what was already polled, and settles."""
        self.feed.end()
        while self.feed:
            self.take(limit)
            self.publish()
        self.settle()

    def compact(self) -> None:
        if is_sparse(self._replica.classifier.model):
            self.settle()
            compact(self._replica.classifier.model)

    def _process(self, stretch: Stretch) -> None:
        records, start, part, learn, publish = stretch
        position, offsets, classifier = self._by_partition[records.partition], records.offsets, self._replica.classifier
        if not part:
            self._advance(position, records.next_offset, 0)
            return
        self._advance(position, offsets[start], 0)
        self._oldest_ms = min(self._oldest_ms or records.timestamp(start), records.timestamp(start))
        chores = [self._outbox.pack, self.feed.look_ahead] if stretch.size >= BACKLOG else []
        for _, outcome in classifier.work_through(part, learn, publish, chores):
            if publish:
                self._outbox.add(records, start, outcome)
                self._counts += outcome.counts
            start += outcome.taken
            if learn:
                self._watch.see(outcome, classifier)
                position.mark.clock = records.timestamp(start - 1)
            next_offset = offsets[start] if start < len(offsets) else records.next_offset
            self._advance(position, next_offset, outcome.taken if learn else 0)
            self._keep_within_bounds(outcome)

    def _catch_up(self) -> None:
        self._committer.await_saved(self.positions)
        self._replica.receive(self._replica.store.changes(), self.positions)

    def _advance(self, position: Position, offset: int, records: int) -> None:
        if position.advance(offset, records):
            self._moved.add(position.partition)

    def _keep_within_bounds(self, outcome: Outcome) -> None:
        classifier = self._replica.classifier
        if outcome.is_upkeep_due:
            self.settle()  # another worker may have seen to it
            self.settle(with_upkeep=True)
            self.compact()
        elif classifier.model.state["changed_cells"] > _MOST_UNSAVED_COUNTS or (
            classifier.memory and len(classifier.memory.changed) > _MOST_UNSAVED_IDS
        ):
            self.publish()
            self._committer.save(self.positions)
