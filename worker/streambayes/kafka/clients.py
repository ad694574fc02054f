"""The little that each client library must supply. Any call may hang or raise anything: `Connection` copes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from streambayes.kafka.properties import Properties
from streambayes.kafka.protocol import Committed, Outgoing, Partition, Records


class Topic(NamedTuple):
    id: str
    partitions: int


class Membership(NamedTuple):
    """One generation of a group, as a member saw it. The next generation is another object."""

    partitions: list[Partition]
    metadata: object  # the library's own, by which a broker fences an earlier generation


class Client(Protocol):
    def close(self) -> None: ...


class Admin(Client, Protocol):
    def describe(self, topics: Sequence[str]) -> dict[str, Topic]:
        """Leaves out the topics that do not exist."""

    def starts(self, partitions: Sequence[Partition]) -> dict[Partition, int]: ...
    def ends(self, partitions: Sequence[Partition]) -> dict[Partition, int]: ...
    def configuration(self, topic: str) -> dict[str, str]:
        """Empty if the topic does not exist, or this user may not see it."""

    def create(self, topic: str, partitions: int) -> None:
        """Does nothing if the topic exists."""


class Consumer(Client, Protocol):
    membership: Membership | None
    """None from the moment a rebalance is seen. It changes only in `join` and `poll`."""
    polls_promptly: bool
    """Whether a poll with no timeout is sure to wait for no broker."""

    def subscribe(self, topics: Sequence[str]) -> None: ...
    def join(self, timeout: float) -> None:
        """Catches up with the group, and waits this long for a membership. It may drop fetched records."""

    def seek(self, offsets: Mapping[Partition, int]) -> None:
        """Without a subscription, this also assigns the partitions."""

    def poll(self, limit: int, timeout: float) -> list[Records]:
        """At most one item for each partition, none of them empty."""

    def positions(self) -> dict[Partition, int]:
        """Past any markers. For a partition where nothing was read yet, it may be negative."""

    def ping(self, partition: Partition) -> None: ...
    def committed(self, partitions: Sequence[Partition]) -> dict[Partition, Committed]: ...
    def commit(self, offsets: Mapping[Partition, Committed]) -> None: ...


class Producer(Client, Protocol):
    """Closing one tries to abort its transaction."""

    def send(self, outgoing: Outgoing) -> None: ...
    def flush(self) -> None:
        """Raises if any record failed."""

    def transact(self, outgoing: Sequence[Outgoing], offsets: Mapping[Partition, Committed], group: Membership) -> None:
        """Commits both or neither."""

    def init_transactions(self) -> None: ...


class Library(Protocol):
    """Building a client waits for a broker, and raises the reason if none answers."""

    def check(self, properties: Properties) -> None:
        """Raises `SettingsError` for a property that the library does not take."""

    def admin(self, properties: Properties) -> Admin: ...
    def consumer(self, properties: Properties) -> Consumer: ...
    def producer(self, properties: Properties) -> Producer: ...
