"""Asks Redis and Kafka."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from streambayes.core.snapshot import Snapshot
from streambayes.errors import SettingsError, StreambayesError
from streambayes.kafka import open_cluster
from streambayes.kafka.protocol import Cluster, Committed, Extent, Partition
from streambayes.settings import Layer, Settings, resolve
from streambayes.store import Reader, keys, no_such_model
from streambayes.store.connection import server_info
from streambayes.worker.positions import stored_offset

WATCH_SECONDS = 5.0  # a worker at work moves both positions about once a second
_SMALL_HASHES = ("offsets", "partitions", "progress", "repairs", "totals", "classes", "meta")


@dataclass
class Readings:
    settings: Settings
    failures: dict[str, str] = field(default_factory=dict)  # by server: kafka or redis
    model: Snapshot = field(default_factory=Snapshot)  # only the small hashes
    absence: str = ""  # what to say if Redis has no such model
    info: dict[str, Any] = field(default_factory=dict)
    is_leased: bool = False
    topics: list[str] = field(default_factory=list)
    extents: dict[Partition, Extent] = field(default_factory=dict)
    committed: dict[Partition, Committed] = field(default_factory=dict)
    stalled: list[Partition] = field(default_factory=list)  # with records to read, while nothing moved

    def learned(self, partition: Partition) -> int | None:
        return stored_offset(partition, self.model)

    def published(self, partition: Partition) -> int | None:
        return self.committed[partition].offset if partition in self.committed else None

    @property
    def topics_read(self) -> set[str]:
        return {name.rpartition(":")[0] for name in self.model.offsets}

    @property
    def replayed(self) -> list[Partition]:
        """Where Redis lacks what the group has passed."""
        return [each for each, extent in self.extents.items() if self._gap_between(each, extent.start) > 0]

    @property
    def unread(self) -> list[Partition]:
        """A last offset may be only the marker of a transaction."""
        return [
            each
            for each, extent in self.extents.items()
            if extent.end - max(self.published(each) or 0, self.learned(each) or 0, extent.start) > 1
        ]

    def _gap_between(self, partition: Partition, start: int) -> int:
        learned = self.learned(partition)
        return (self.published(partition) or 0) - (start if learned is None else learned)


def take_readings(given: Layer) -> Readings:
    settings = resolve(given)
    seen = Readings(settings)
    with closing(Reader(settings.redis_url, settings.model)) as reader, closing(open_cluster(settings)) as cluster:
        _ask_redis(reader, seen)
        stored = set() if "input_topic" in given else seen.topics_read
        seen.topics = sorted({*stored, settings.label_topic} - {""} if stored else settings.topics)
        _ask_kafka(cluster, seen)
        if not seen.failures:
            _watch(reader, cluster, seen)
    return seen


def _watch(reader: Reader, cluster: Cluster, seen: Readings) -> None:
    """A worker commits to Kafka, then to Redis. Reading in that order, and giving Redis time, shows no false gap."""
    first, unread, deadline = seen.model.offsets, seen.unread, time.monotonic() + WATCH_SECONDS
    while True:
        _ask_redis(reader, seen)
        has_moved = seen.model.offsets != first
        is_settled = not seen.replayed and (has_moved or not unread)
        if is_settled or seen.failures or time.monotonic() > deadline:
            break
        time.sleep(0.2)
    with _noting_failure(seen, "kafka"):
        if unread and not has_moved and cluster.committed(seen.settings.group, seen.extents) == seen.committed:
            seen.stalled = unread
        seen.extents = cluster.extents(seen.topics)  # last, so that no position lies past an end


def _ask_redis(reader: Reader, seen: Readings) -> None:
    with _noting_failure(seen, "redis"), reader.errors():
        seen.model = Snapshot.of({key: reader.hash(key) for key in _SMALL_HASHES})
        seen.is_leased = bool(reader.client.exists(reader.prefix + keys.LEASE))
        for section in "memory", "replication", "persistence":
            seen.info |= server_info(reader.client, reader.prefix, section)
        seen.absence = "" if seen.model else seen.absence or str(no_such_model(reader))


def _ask_kafka(cluster: Cluster, seen: Readings) -> None:
    with _noting_failure(seen, "kafka"):
        extents = cluster.extents(seen.topics)
        seen.committed, seen.extents = cluster.committed(seen.settings.group, extents), extents


@contextmanager
def _noting_failure(seen: Readings, server: str) -> Iterator[None]:
    try:
        yield
    except SettingsError:
        raise
    except StreambayesError as error:
        seen.failures[server] = str(error)
