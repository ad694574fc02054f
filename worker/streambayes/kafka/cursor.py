"""Reading from known positions: what a group member and a plain reader have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic

from streambayes.errors import Stale
from streambayes.kafka.clients import Consumer, Membership
from streambayes.kafka.connection import Connection
from streambayes.kafka.properties import MIB
from streambayes.kafka.protocol import Headers, Partition, Records

# Markers wake no poll, and a commit waits its turn behind one, so a long wait is made of short ones.
_TURN_SECONDS = 0.25
# Neither library's poll tells an absent broker from a quiet topic.
_PING_SECONDS = 5
# A batch must fit in a transaction's time.
_MOST_RECORDS = 100_000
_MOST_BYTES = 16 * MIB


@dataclass
class Markers:
    """A stretch of a partition that holds no record to read."""

    partition: Partition
    next_offset: int
    offsets: list[int] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    keys: list[bytes | None] = field(default_factory=list)
    headers: list[Headers | None] = field(default_factory=list)
    timestamps: list[int] = field(default_factory=list)

    def timestamp(self, index: int) -> int:
        return self.timestamps[index]


class Cursor:
    def __init__(self, connection: Connection[Consumer]) -> None:
        self.positions: dict[Partition, int] = {}
        self._connection = connection
        self._consumer: Consumer | None = None
        self._membership: Membership | None = None
        self._action = "read"
        self._heard_at = self._markers_at = monotonic()
        self._record_bytes = _MOST_BYTES / 32  # a cautious guess, until there is a batch to go by

    def seek(self, offsets: Mapping[Partition, int], membership: Membership | None = None) -> None:
        def seek(consumer: Consumer) -> None:
            require(consumer, membership)
            consumer.seek(self.positions)
            self._consumer, self._membership = consumer, membership

        self.forget()
        self.positions = dict(offsets)
        self._action = f"read {', '.join(sorted({each.topic for each in offsets}))}".strip()
        self._connection.call(self._action, seek)

    @property
    def is_placed(self) -> bool:
        return self._consumer is not None

    def forget(self) -> None:
        """Polls are stale from here until the next seek."""
        self._consumer = None

    def poll(self, limit: int, timeout: float) -> list[Records]:
        limit = max(1, min(limit, _MOST_RECORDS, int(_MOST_BYTES / self._record_bytes)))
        end = monotonic() + timeout

        def turn(consumer: Consumer) -> list[Records]:
            return self._read(consumer, limit, max(0, min(end - monotonic(), _TURN_SECONDS)))

        is_prompt = not timeout and bool(self._consumer and self._consumer.polls_promptly)
        try:
            while not (batch := self._connection.call(self._action, turn, is_prompt)) and monotonic() < end:
                pass
        except BaseException:
            self.forget()  # even a Ctrl-C may have cost records that the consumer counts as read
            raise
        for records in batch:
            self.positions[records.partition] = records.next_offset
        if count := sum(len(records.values) for records in batch):
            self._record_bytes = 1 + sum(sum(map(len, filter(None, records.values))) for records in batch) / count
        return batch

    def _read(self, consumer: Consumer, limit: int, timeout: float) -> list[Records]:
        if consumer is not self._consumer:
            raise Stale("the Kafka consumer has lost its positions")
        require(consumer, self._membership)
        batch = consumer.poll(limit, timeout)
        require(consumer, self._membership)
        if not batch or monotonic() - self._markers_at > _TURN_SECONDS:
            batch += self._markers(consumer, {records.partition for records in batch})
        if batch:
            self._heard_at = monotonic()
        elif self.positions and monotonic() - self._heard_at > _PING_SECONDS:
            consumer.ping(next(iter(self.positions)))
            self._heard_at = monotonic()
        return batch

    def _markers(self, consumer: Consumer, read: set[Partition]) -> list[Markers]:
        self._markers_at = monotonic()
        return [
            Markers(partition, position)
            for partition, position in consumer.positions().items()
            if partition not in read and position > self.positions[partition]
        ]


def require(consumer: Consumer, membership: Membership | None) -> None:
    if consumer.membership is not membership:
        raise Stale("the group has rebalanced")
