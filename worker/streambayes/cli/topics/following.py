"""Following a topic outside any group, through outages, new partitions and its being created again."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from streambayes.cli.terminal import note
from streambayes.errors import KafkaUnavailable, Stale, StreambayesError
from streambayes.kafka import open_cluster, open_reader
from streambayes.kafka.protocol import Cluster, Extent, Partition, Records
from streambayes.settings import Settings

_BATCH = 20_000
_RETRY_SECONDS = 0.5
_LOOK_SECONDS = 5
_QUIET_SECONDS = 2


def follow(settings: Settings, topic: str, from_beginning: bool, until_idle: bool) -> Generator[Records, None, None]:
    """`until_idle` ends it where the topic ended at the start or, if only new records are wanted, once none come."""
    follower = _Follower(settings, topic, from_beginning, until_idle)
    with closing(open_cluster(settings)) as cluster:
        while not follower.is_done():
            try:
                yield from follower.read(cluster)
            except Stale:
                time.sleep(_RETRY_SECONDS)
            except KafkaUnavailable as error:
                follower.wait(str(error))


class _Follower:
    def __init__(self, settings: Settings, topic: str, from_beginning: bool, until_idle: bool) -> None:
        self.settings, self.topic, self.from_beginning, self.until_idle = settings, topic, from_beginning, until_idle
        self.first: dict[Partition, Extent] | None = None
        self.positions: dict[Partition, int] = {}
        self.layout: dict[Partition, str] = {}
        self.heard_at = 0.0
        self.waits_for = ""

    def is_done(self) -> bool:
        if not self.until_idle or not self.first:
            return False
        if self.from_beginning:
            return all(self.positions.get(each, extent.end) >= extent.end for each, extent in self.first.items())
        return time.monotonic() - self.heard_at > _QUIET_SECONDS

    def wait(self, cause: str) -> None:
        if self.until_idle:
            raise StreambayesError(cause) from None
        if cause != self.waits_for:
            note(f"Waiting: {cause}")
        self.waits_for = cause
        time.sleep(_RETRY_SECONDS)

    def read(self, cluster: Cluster) -> Iterator[Records]:
        """Returns when done, or when the topic's partitions have changed."""
        self._place(cluster.extents([self.topic]))
        if not self.positions:
            self.wait(f"topic {self.topic} does not exist. Start `streambayes run`, or check the topic's name.")
            return
        if self.waits_for or not (self.until_idle or self.from_beginning):
            note(f"Following {self.topic}.")
        self.waits_for = ""
        looked_at = self.heard_at = time.monotonic()
        with closing(open_reader(self.settings, self.positions)) as reader:
            while not self.is_done():
                for records in reader.poll(_BATCH, 0.2):
                    yield records
                    self.positions[records.partition] = records.next_offset
                    if records.offsets:
                        self.heard_at = time.monotonic()
                if time.monotonic() - looked_at > _LOOK_SECONDS:
                    if _layout(cluster.extents([self.topic])) != self.layout:
                        return
                    looked_at = time.monotonic()

    def _place(self, extents: dict[Partition, Extent]) -> None:
        """A partition that appears after the first look is all new, so it is read from its start."""
        known = {each: self.positions[each] for each, _ in _layout(extents).items() & self.layout.items()}
        if self.first is None:
            self.first = extents
            known = {} if self.from_beginning else {each: extent.end for each, extent in extents.items()}
        elif self.until_idle and _layout(self.first).items() - _layout(extents).items():
            raise StreambayesError(f"topic {self.topic} was deleted while it was being read")
        self.positions = {each: min(max(known.get(each, 0), start), end) for each, (start, end, _) in extents.items()}
        self.layout = _layout(extents)


def _layout(extents: dict[Partition, Extent]) -> dict[Partition, str]:
    return {partition: extent.topic_id for partition, extent in extents.items()}
