"""The worker's loop. Every failure has the same remedy: drop what is uncommitted, load again, and seek back."""

import logging
import threading
import time

from streambayes.core.lessons import GROWN_EVENTS
from streambayes.errors import RedisUnavailable, Stale, Unavailable
from streambayes.kafka.protocol import Cluster, Stream
from streambayes.settings import Layer
from streambayes.store import IdConflict, Writer
from streambayes.worker.agreement import warn_of_other_outputs
from streambayes.worker.committer import Committer
from streambayes.worker.feed import BACKLOG, Feed
from streambayes.worker.intake import Intake
from streambayes.worker.positions import locate, reached_by_all
from streambayes.worker.replica import Replica
from streambayes.worker.shift import Shift
from streambayes.worker.survey import Survey
from streambayes.worker.vitals import Vitals
from streambayes.worker.watch import Watch

log = logging.getLogger(__name__)
_SAVED_COUNTS_A_SECOND = 200_000
_BUSY_SECONDS = 0.1
_IDLE_SECONDS = 0.25
_LONGEST_PAUSE = 3.0


class Worker:
    def __init__(self, given: Layer, cluster: Cluster, stream: Stream, store: Writer, vitals: Vitals) -> None:
        self.vitals, self.stopping = vitals, threading.Event()
        self._stream, self._replica = stream, Replica(given, store, lambda: self._survey.group_offsets().values())
        self._survey: Survey = Survey(cluster, self._replica.settings)
        self._committer = Committer(stream, self._replica, vitals)
        self._intake, self._watch = Intake(self._replica.settings), Watch()
        self._shift: Shift | None = None
        self._can_take_back = False
        self._pause = 0.0
        self._limit = self._replica.settings.batch_size

    def run(self, until_idle: bool = False) -> None:
        """Returns after `stopping` is set and the batch at hand is committed."""
        while not self.stopping.is_set():
            if self.step(until_idle):
                return
        try:
            if self._shift:
                self._shift.finish(self._limit)
        except (Stale, Unavailable) as error:
            log.warning("the next worker will take the last batch again: %s", error)

    def step(self, until_idle: bool = False) -> bool:
        """Recovers, or takes one batch. With `until_idle`, returns whether the work is done."""
        self.vitals.stepped_at = time.monotonic()
        try:
            if self._shift is None:
                self._shift = self._recover()
                return False
            self._work(self._shift)
            return until_idle and self._is_done(self._shift)
        except (Stale, Unavailable) as error:
            self._abandon(error)
            return False

    def close(self) -> None:
        self._committer.close()
        self._stream.close()
        self._survey.close()
        self._replica.store.close()

    def _work(self, shift: Shift) -> None:
        if not shift.feed:
            shift.feed.poll(self._limit, _BUSY_SECONDS if shift.is_unsaved else _IDLE_SECONDS)
        is_saved = self._committer.await_saved(shift.positions, timeout=0)
        taken = shift.take(self._limit)
        is_asked = shift.has_predictions
        shift.publish()

        if taken >= BACKLOG:
            self._limit = min(2 * self._limit, self._replica.settings.batch_size)
        else:  # what comes meanwhile then gets into the very next transaction
            self._committer.await_published()
        if is_saved and time.monotonic() - self._committer.saved_at >= self._seconds_between_saves(shift, taken):
            self._committer.save(shift.positions)
            is_in_a_hurry = is_asked or taken >= BACKLOG  # or else other workers' labels are worth waiting for
            self._committer.await_saved(shift.positions, timeout=0 if is_in_a_hurry else _BUSY_SECONDS)
            self._look_around(shift)

    def _seconds_between_saves(self, shift: Shift, taken: int) -> float:
        """The longer, the more often one count is written once for many events, and the later others hear of it."""
        state = self._replica.classifier.model.state
        if shift.feed:  # it is behind, so saving gets only a small share of its time
            least = 3.0 if self._replica.is_alone else 1.0
            return max(least, float(state["changed_cells"]) / _SAVED_COUNTS_A_SECOND)
        if taken >= BACKLOG:
            return 5 * _BUSY_SECONDS
        age = 1 if self._replica.is_alone else state["events"] / GROWN_EVENTS  # a young model learns much from a label
        return _BUSY_SECONDS * float(min(max(age, 0.1), 1))

    def _recover(self) -> Shift | None:
        if not self._survey.extents:  # at the start, a missing server shows before the group is joined
            self._replica.store.check_eviction()
            self._survey.look()
        if (claimed := self._stream.claim()) is None:
            return None
        can_take_back, self._can_take_back = self._can_take_back, False
        if can_take_back:
            self._replica.take_back()
        else:
            self._replica.load()
        self._survey.look()
        if not claimed.keys() <= self._survey.extents.keys():
            raise Stale("an input topic was deleted")
        warn_of_other_outputs(claimed.values(), self._replica.settings)
        model, extents = self._replica.shared, self._survey.extents
        positions = [locate(partition, extents[partition], claimed[partition], model) for partition in sorted(claimed)]
        self._replica.take_on(is_alone=len(claimed) == len(extents))
        feed = Feed(self._stream, self._intake, self._replica.classifier, positions)
        shift = Shift(positions, self._replica, self._committer, feed, self._survey.open_outbox(), self._watch)
        self._stream.seek({each.partition: min(each.learned, each.published) for each in positions})

        self.vitals.is_working, self.vitals.has_redis, self.vitals.waiting_for = True, True, ""
        if not can_take_back:
            places = "; ".join(
                f"{each.partition} learning from offset {each.learned}, publishing from {each.published}"
                for each in positions
            )
            log.info("working on model %s: %s", self._replica.settings.model, places or "no partitions, standing by")
        return shift

    def _abandon(self, error: Stale | Unavailable) -> None:
        self._committer.abandon()
        self._shift, self._can_take_back = None, isinstance(error, IdConflict)
        self._limit = min(self._limit, BACKLOG)  # the batch may have been too large for a transaction's time
        self.vitals.counts["recoveries"] += not self._can_take_back
        if isinstance(error, Unavailable):
            self.vitals.is_working = False
            self.vitals.has_redis &= not isinstance(error, RedisUnavailable)
            self.vitals.wait(f"waiting: {error}")
            self._pause = min(2 * self._pause + 0.1, _LONGEST_PAUSE)
            self.stopping.wait(self._pause)
        elif not self._can_take_back:
            log.info("loading the model again: %s", error)
            self.stopping.wait(_BUSY_SECONDS)

    def _look_around(self, shift: Shift) -> None:
        shift.compact()
        survey, replica = self._survey, self._replica
        if survey.glance(shift.positions):
            self._pause = 0.0
            if self.vitals.has_redis and any(each.partition == min(survey.extents) for each in shift.positions):
                replica.expire(min(reached_by_all(survey.extents, replica.shared), time.time_ns() // 1_000_000))
        self.vitals.report(shift.positions, survey.extents, replica)

    def _is_done(self, shift: Shift) -> bool:
        ends = self._survey.first_extents
        for position in shift.positions:
            if position.partition in ends and min(position.learned, position.published) < ends[position.partition].end:
                return False
        shift.settle()
        return self.vitals.has_redis and self._survey.is_all_done(self._replica.shared)
