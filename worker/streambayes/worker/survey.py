"""What a worker knows of its topics."""

import logging
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from streambayes.core.snapshot import Snapshot
from streambayes.errors import KafkaUnavailable, Stale
from streambayes.kafka.protocol import Cluster, Committed, Extent, Partition
from streambayes.settings import Settings
from streambayes.worker.outbox import Outbox
from streambayes.worker.positions import Position

log = logging.getLogger(__name__)
_SECONDS_BETWEEN = 3


class Survey:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster, self._settings = cluster, settings
        self.extents: dict[Partition, Extent] = {}
        self.first_extents: dict[Partition, Extent] = {}
        self._missing: list[str] = []
        self._thread = ThreadPoolExecutor(1, "survey")  # all calls go through it, one at a time
        self._next: Future[dict[Partition, Extent]] | None = None
        self._looked_at = 0.0

    def look(self) -> None:
        """Raises `KafkaUnavailable` until there is something to read."""
        self._next, self._looked_at = None, time.monotonic()
        self.extents = self._thread.submit(self._cluster.extents, self._settings.topics).result()
        missing = [topic for topic in self._settings.topics if Partition(topic, 0) not in self.extents]
        if not self.extents:
            raise KafkaUnavailable(f"there is no input topic {', '.join(missing)} yet; create it, or set input_topic")
        if missing and missing != self._missing:
            log.warning("there is no topic %s yet; reading the others meanwhile", ", ".join(missing))
        self._missing, self.first_extents = missing, self.first_extents or self.extents

    def glance(self, positions: Collection[Position]) -> bool:
        """Keeps `extents` fresh without waiting, and returns whether it just changed them.

        Raises `Stale` if a topic was recreated, which a running consumer may not notice.
        """
        if self._next is None and time.monotonic() - self._looked_at > _SECONDS_BETWEEN:
            self._next = self._thread.submit(self._cluster.extents, self._settings.topics)
        if self._next is None or not self._next.done():
            return False
        answer, self._next, self._looked_at = self._next, None, time.monotonic()
        try:
            self.extents = answer.result()
        except KafkaUnavailable as error:  # it may concern only other workers' partitions
            log.warning("%s", error)
            return False
        for position in positions:
            extent = self.extents.get(position.partition)
            if extent is None or extent.topic_id != position.mark.topic_id:
                raise Stale(f"the topic {position.partition.topic} was deleted")
        return True

    def open_outbox(self) -> Outbox:
        """Creates the output topics if they are missing."""

        def prepare(topic: str, partitions: int) -> int:
            self._cluster.create_topic(topic, partitions)
            return self._cluster.largest_record(topic)

        partitions = max(partition.number for partition in self.extents) + 1
        topics = self._settings.output_topic, self._settings.dead_letter_topic
        return Outbox(self._settings, *self._thread.map(prepare, topics, (partitions, 1)))

    def is_all_done(self, model: Snapshot) -> bool:
        """Whether each partition, whoever owns it, is learned and published to where it ended at the first look."""
        ends = {partition: extent.end for partition, extent in self.first_extents.items() if extent.start < extent.end}
        if any(int(model.offsets.get(str(partition), -1)) < end for partition, end in ends.items()):
            return False
        committed = self.group_offsets()
        return all(partition in committed and committed[partition].offset >= end for partition, end in ends.items())

    def group_offsets(self) -> dict[Partition, Committed]:
        return self._thread.submit(self._cluster.committed, self._settings.group, self.extents).result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._cluster.close()
