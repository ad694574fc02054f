"""The commit order, Kafka first and then Redis, carried out in the background while the loop takes the next batch."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from streambayes.core.snapshot import Snapshot
from streambayes.core.upkeep import keep_up
from streambayes.errors import RedisUnavailable, Stale
from streambayes.kafka.protocol import Committed, Outgoing, Partition, Stream
from streambayes.worker.positions import Position
from streambayes.worker.replica import Replica
from streambayes.worker.vitals import Vitals


class Committer:
    """At most one Kafka transaction and one Redis exchange are under way. A later call raises what they raised."""

    def __init__(self, stream: Stream, replica: Replica, vitals: Vitals) -> None:
        self._stream, self._replica, self._vitals = stream, replica, vitals
        self._kafka, self._redis = ThreadPoolExecutor(1, "publish"), ThreadPoolExecutor(1, "save")
        self._published: Future[None] = self._kafka.submit(lambda: None)
        self._saved: Future[Snapshot] | None = None
        self._probed: Future[None] | None = None
        self.saved_at = 0.0

    def publish(
        self, outgoing: list[Outgoing], offsets: Mapping[Partition, Committed], counts: Counter[str], oldest_ms: int
    ) -> None:
        def publish() -> None:
            self._stream.publish(outgoing, offsets)
            self._vitals.counts.update(counts)
            if counts["records"]:
                self._vitals.on_latency(max(time.time() - oldest_ms / 1000, 0))

        if offsets or self._published.done():
            self.await_published()
        if offsets:
            self._published = self._kafka.submit(publish)

    def await_published(self) -> None:
        self._published.result()

    def save(self, positions: Collection[Position], with_upkeep: bool = False) -> None:
        """Starts writing all that was learned so far, whose records must have gone to `publish`."""
        self.await_saved(positions)
        self.saved_at = time.monotonic()
        if self._vitals.has_redis:
            prepared = self._replica.prepare(positions, with_upkeep)
            self._saved = self._redis.submit(self._replica.exchange, self._published, *prepared)
        elif with_upkeep:  # this copy is dropped when Redis returns, and the upkeep done again
            keep_up(self._replica.classifier.model)
        else:
            self._look_for_redis()

    def await_saved(self, positions: Collection[Position], timeout: float | None = None) -> bool:
        """Returns whether no exchange is under way any more."""
        if self._saved is None:
            return True
        if not (self._saved.done() or (timeout != 0 and wait([self._saved], timeout).done)):
            return False
        saved, self._saved = self._saved, None
        try:
            self._replica.receive(saved.result(), positions)
        except RedisUnavailable as error:
            self._vitals.has_redis = False
            if self._replica.classifier.memory:  # it cannot tell a repeat from a new label without Redis
                raise
            self._vitals.wait(f"{error}. Going on with this worker's own copy; Redis will be caught up from Kafka")
        return True

    def abandon(self) -> None:
        """Lets whatever is under way end, however it does."""
        for future in self._published, self._saved, self._probed:
            if future:
                future.exception()
        self._published, self._saved, self._probed = self._kafka.submit(lambda: None), None, None

    def close(self) -> None:
        self._kafka.shutdown()
        self._redis.shutdown()

    def _look_for_redis(self) -> None:
        self._vitals.wait(self._vitals.waiting_for)
        if self._probed and not self._probed.done():
            return
        if self._probed and not isinstance(self._probed.exception(), RedisUnavailable):
            raise Stale("Redis is back")
        self._probed = self._redis.submit(self._replica.store.probe)
