from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from functools import cached_property
from operator import attrgetter
from threading import Thread
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.structs import MemberState

from streambayes.kafka.clients import Membership
from streambayes.kafka.properties import Properties, deadline
from streambayes.kafka.protocol import Committed, Headers, Partition, Records
from streambayes.kafka.python.assignor import RoundRobin
from streambayes.kafka.python.bootstrap import connect
from streambayes.kafka.python.headers import tolerate_odd_header_names
from streambayes.kafka.python.producer import library_offsets

tolerate_odd_header_names()

_FETCH_MS = 3
_FIXED = {
    "enable_auto_commit": False,
    "auto_offset_reset": "none",
    "isolation_level": "read_committed",
    "partition_assignment_strategy": [RoundRobin],
    "allow_auto_create_topics": False,
}


class PythonConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    polls_promptly = False

    def __init__(self, properties: Properties) -> None:
        self.membership: Membership | None = None
        self._timeout_ms = deadline(properties) * 1000
        self._topics: Sequence[str] = ()
        self._is_busy = False
        self._sought: list[Partition] = []
        self._joining: Future[Membership] | None = None
        self._client = connect(KafkaConsumer, properties, {**_FIXED, "retry_backoff_ms": 20})

    def subscribe(self, topics: Sequence[str]) -> None:
        self._topics = topics
        self._client.subscribe(list(topics), listener=self)

    def join(self, timeout: float) -> None:
        if self.membership:
            self._client.pause(*self._client.assignment())
            self.poll(1, 0)
        elif not self._joining:
            self._start_joining()
        if self._joining and wait([self._joining], timeout).done:
            self.membership = self._joining.result()
            self._joining = None

    def seek(self, offsets: Mapping[Partition, int]) -> None:
        self._sought = list(offsets)
        if not self._topics:
            self._client.assign([TopicPartition(*partition) for partition in offsets])
        for partition, offset in offsets.items():
            self._client.seek(TopicPartition(*partition), offset)
            self._client.resume(TopicPartition(*partition))

    def poll(self, limit: int, timeout: float) -> list[Records]:
        fetched = self._fetch_afresh(limit) if self._is_busy else {}
        fetched = fetched or self._client.poll(timeout * 1000, limit)
        self._is_busy = bool(fetched)
        if self._topics and not (self.membership and self.membership.metadata == self._client.group_metadata()):
            self._start_joining()
        return [_Records(Partition(*partition), records) for partition, records in fetched.items()]

    def positions(self) -> dict[Partition, int]:
        return {each: self._client.position(TopicPartition(*each), 0) or -1 for each in self._sought}

    def ping(self, partition: Partition) -> None:
        self._client.beginning_offsets([TopicPartition(*partition)], self._timeout_ms)

    def committed(self, partitions: Sequence[Partition]) -> dict[Partition, Committed]:
        found = {each: self._client.committed(TopicPartition(*each), True, self._timeout_ms) for each in partitions}
        return {partition: _committed(each) for partition, each in found.items() if each}

    def commit(self, offsets: Mapping[Partition, Committed]) -> None:
        self._client.commit(library_offsets(offsets), self._timeout_ms)

    def close(self) -> None:
        self._client.close(timeout_ms=2000)

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.membership = None

    def on_partitions_assigned(self, assigned: Any) -> None:
        # Fetch nothing before the seek, and leave the library no position to look up.
        self._client.pause(*assigned)
        for partition in assigned:
            self._client.seek(partition, 0)

    def _fetch_afresh(self, limit: int) -> Any:
        """What the library has fetched ahead dates from the last poll, so this adds what has come since.

        The wait is short because the library may sleep through all of it, if a fetch ends just as it starts.
        """
        fetched = self._client.poll(0, limit) if self._client._fetcher._completed_fetches else {}
        if room := limit - sum(map(len, fetched.values())):
            for partition, records in self._client.poll(_FETCH_MS, room).items():
                fetched.setdefault(partition, []).extend(records)
        return fetched

    def _start_joining(self) -> None:
        self.membership, self._joining = None, Future()
        Thread(target=self._keep_joining, args=[self._joining], name="kafka-join", daemon=True).start()

    def _keep_joining(self, outcome: Future[Membership]) -> None:
        """A join that completes between two polls is thrown away, so this leaves no gap between them."""
        try:
            for topic in self._topics:
                self._client.partitions_for_topic(topic)
            self._client.poll(100, 1)
            while (metadata := self._client.group_metadata()).state != MemberState.STABLE:
                # If added partitions began the join, the library forgets that halfway, and would never finish it.
                self._client._coordinator.request_rejoin()
                self._client.poll(100, 1)
            partitions = sorted(Partition(*each) for each in self._client.assignment())
            outcome.set_result(Membership(partitions, metadata))
        except Exception as error:
            outcome.set_exception(error)


class _Records:
    """Each column is made when first asked for, by a loop in C."""

    def __init__(self, partition: Partition, records: list[Any]) -> None:
        self.partition = partition
        self.next_offset: int = records[-1].offset + 1
        self._records = records

    @cached_property
    def offsets(self) -> list[int]:
        return self._column("offset")

    @cached_property
    def values(self) -> list[bytes | None]:
        return self._column("value")

    @cached_property
    def keys(self) -> list[bytes | None]:
        return self._column("key")

    @cached_property
    def headers(self) -> list[Headers | None]:
        return [record.headers or None for record in self._records]

    @cached_property
    def timestamps(self) -> list[int]:
        return self._column("timestamp")

    def timestamp(self, index: int) -> int:
        return int(self._records[index].timestamp)

    def _column(self, name: str) -> list[Any]:
        return list(map(attrgetter(name), self._records))


def _committed(found: Any) -> Committed:
    return Committed(found.offset, (found.metadata or "").removesuffix("\0"))
