"""What the rest of the program asks of a Kafka client.

No call blocks without a deadline. A call that fails for a passing reason, or whose outcome is unknown, raises
`KafkaUnavailable`. One that waiting cannot mend (a wrong password, certificate, property or permission) raises
`StreambayesError` or `SettingsError` with that cause.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

Headers = Sequence[tuple[str, bytes | None]]


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.number}"


class Extent(NamedTuple):
    """What a partition holds now."""

    start: int
    end: int  # as a read_committed consumer sees it
    topic_id: str  # the same text on either client; empty if the broker has no topic ids


class Committed(NamedTuple):
    """A consumer group's offset, and the note committed with it."""

    offset: int
    note: str


class Records(Protocol):
    """Consecutive records of one partition, as columns. There may be none, when only markers were passed."""

    @property
    def partition(self) -> Partition: ...
    @property
    def next_offset(self) -> int:
        """Where reading goes on: past these records, and past any markers or aborted records known to follow."""

    @property
    def offsets(self) -> list[int]: ...
    @property
    def values(self) -> list[bytes | None]: ...
    @property
    def keys(self) -> list[bytes | None]: ...
    @property
    def headers(self) -> list[Headers | None]: ...
    @property
    def timestamps(self) -> list[int]:
        """In milliseconds."""

    def timestamp(self, index: int) -> int:
        """One of them, without the cost of all."""


class Outgoing(NamedTuple):
    """Records for one topic, as columns. Those with one key keep their order."""

    topic: str
    values: Sequence[bytes]
    keys: Sequence[bytes | None]
    headers: Sequence[Headers | None]


class Cluster(Protocol):
    """Facts about topics and groups. It joins no group, and reconnects by itself after a failure."""

    def extents(self, topics: Iterable[str]) -> dict[Partition, Extent]:
        """Every partition of those topics that exist."""

    def committed(self, group: str, partitions: Iterable[Partition]) -> dict[Partition, Committed]:
        """The offsets that the group has, after waiting for any pending transaction."""

    def is_compacted(self, topic: str) -> bool | None:
        """None if this user may not read the topic's configuration."""

    def largest_record(self, topic: str) -> int:
        """The most bytes of key, value and headers together that both the topic and the producer take."""

    def create_topic(self, topic: str, partitions: int) -> None:
        """Does nothing if the topic exists, and raises `StreambayesError` if creating it is not allowed."""

    def close(self) -> None: ...


class Stream(Protocol):
    """A member of the model's consumer group, with its producer.

    One thread calls `claim`, `seek` and `poll`. Another may be inside `publish` while that one polls,
    but that call must have ended before the next `claim`.
    After any error the stream is still usable: it replaces the clients that it can no longer trust, and the caller
    starts again from `claim`.
    """

    def claim(self) -> dict[Partition, Committed | None] | None:
        """The partitions that this member owns, with the group's offsets, after any pending transaction has ended.

        Returns None, within about a second, while the member is still joining. Later calls to `publish` act for the
        group generation seen here, so a member that has lost its partitions since is fenced.
        """

    def seek(self, offsets: Mapping[Partition, int]) -> None:
        """Must follow `claim`, for every partition claimed. Nothing fetched earlier is returned afterwards."""

    def poll(self, limit: int, timeout: float) -> list[Records]:
        """Up to `limit` committed records and some tens of megabytes. Returns as soon as there is one record.

        Raises `Stale` if the group has rebalanced since `claim`, or a position is outside its partition.
        """

    def publish(self, outgoing: Sequence[Outgoing], offsets: Mapping[Partition, Committed]) -> None:
        """Sends the records and commits the offsets: all or none under exactly-once, else the records first.

        Raises `Stale` if this member was fenced. After `KafkaUnavailable` the outcome is unknown until `claim`.
        """

    def close(self) -> None:
        """Leaves the group at once."""


class Sender(Protocol):
    """An idempotent producer, outside any transaction. After one error, every later call raises it again."""

    def send(self, outgoing: Outgoing) -> None:
        """Waits while too much is unacknowledged."""

    def flush(self) -> None:
        """Returns once Kafka has every record sent, and raises if any failed."""

    def close(self) -> None:
        """Whatever was not flushed may be lost."""


class Reader(Protocol):
    """Reads committed records from given offsets, in no group. After an error it goes on from where it was."""

    def poll(self, limit: int, timeout: float) -> list[Records]:
        """As `Stream.poll`. Raises `Stale` if a position is outside its partition."""

    def close(self) -> None: ...
