from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from time import monotonic, sleep
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from streambayes.kafka.clients import Membership
from streambayes.kafka.confluent.configuration import connect, topic_partitions
from streambayes.kafka.properties import Properties, deadline
from streambayes.kafka.protocol import Committed, Headers, Partition, Records

_HARMLESS = {KafkaError.UNKNOWN_TOPIC_OR_PART}  # the topic may be created later


class ConfluentConsumer:
    polls_promptly = True

    def __init__(self, properties: Properties) -> None:
        self.membership: Membership | None = None
        self._timeout = deadline(properties)
        self._assigned: list[TopicPartition] = []
        self._harmless = _HARMLESS | {KafkaError.GROUP_AUTHORIZATION_FAILED}  # until it needs the group
        # The largest record to send would be a floor for fetch.max.bytes.
        reading = {name: value for name, value in properties.items() if name != "message.max.bytes"}
        # librdkafka wants a group's name even from a consumer that never joins one.
        self._client = connect(Consumer, reading, {"group.id": "streambayes", "enable.auto.offset.store": False})

    def subscribe(self, topics: Sequence[str]) -> None:
        self._harmless = _HARMLESS
        self._client.subscribe(list(topics), on_assign=self._on_assign, on_revoke=self._on_revoke)

    def join(self, timeout: float) -> None:
        end = monotonic() + timeout
        self.seek({})
        self.poll(1, 0)
        while not self.membership and monotonic() < end:
            self.poll(1, 0.01)

    def seek(self, offsets: Mapping[Partition, int]) -> None:
        # Unlike seek(), assign() works on a partition that is not being fetched yet.
        if offsets or self._assigned:
            self._assigned = [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
            self._client.assign(self._assigned)
        # The old positions go in the background, and would pass for markers read.
        while any(position >= 0 for position in self.positions().values()):
            sleep(0.001)

    def poll(self, limit: int, timeout: float) -> list[Records]:
        # consume() would wait for all `limit` records.
        first = self._client.poll(timeout)
        if first is None:
            return []
        messages = [first, *self._client.consume(limit - 1, 0)] if limit > 1 else [first]
        if errors := list(filter(None, map(Message.error, messages))):
            for error in errors:
                if error.code() == KafkaError._MAX_POLL_EXCEEDED:
                    self.membership = None  # the library has left the group, and rejoins by itself
                elif error.code() not in self._harmless:
                    raise KafkaException(error)
            messages = [message for message in messages if not message.error()]
        return [_Messages(partition, run) for partition, run in self._by_partition(messages).items() if run]

    def positions(self) -> dict[Partition, int]:
        return {_partition(each): each.offset for each in self._client.position(self._assigned)}

    def ping(self, partition: Partition) -> None:
        self._client.list_topics(partition.topic, self._timeout)

    def committed(self, partitions: Sequence[Partition]) -> dict[Partition, Committed]:
        timeout = 0.9 * self._timeout  # which leaves time to learn why it failed
        try:
            found = self._client.committed([TopicPartition(*partition) for partition in partitions], timeout)
        except KafkaException:
            # Refused the group, the library waits on for its coordinator. Only a poll gives the reason.
            self._harmless = _HARMLESS
            self.poll(1, 0)
            raise
        _raise_any(found)
        return {_partition(each): Committed(each.offset, each.metadata or "") for each in found if each.offset >= 0}

    def commit(self, offsets: Mapping[Partition, Committed]) -> None:
        _raise_any(self._client.commit(offsets=topic_partitions(offsets), asynchronous=False))

    def close(self) -> None:
        self._client.close()

    def _on_assign(self, client: Any, partitions: list[TopicPartition]) -> None:
        client.assign([])  # fetch nothing before the seek
        self.membership = Membership(sorted(map(_partition, partitions)), client.consumer_group_metadata())

    def _on_revoke(self, client: Any, partitions: list[TopicPartition]) -> None:
        self.membership, self._assigned = None, []

    def _by_partition(self, messages: list[Any]) -> dict[Partition, list[Any]]:
        if len(self._assigned) == 1:
            return {_partition(self._assigned[0]): messages}
        runs: dict[Partition, list[Any]] = {}
        for topic, of_topic in groupby(messages, Message.topic):
            for number, run in groupby(of_topic, Message.partition):
                runs.setdefault(Partition(topic or "", number or 0), []).extend(run)
        return runs


class _Messages:
    """Each column is made when first asked for, by a loop in C."""

    def __init__(self, partition: Partition, messages: list[Any]) -> None:
        self.partition = partition
        self.next_offset: int = messages[-1].offset() + 1
        self._messages = messages

    @cached_property
    def offsets(self) -> list[int]:
        first = self._messages[0].offset()
        if self.next_offset - first == len(self._messages):
            return list(range(first, self.next_offset))
        return self._column(Message.offset)

    @cached_property
    def values(self) -> list[bytes | None]:
        return self._column(Message.value)

    @cached_property
    def keys(self) -> list[bytes | None]:
        return self._column(Message.key)

    @cached_property
    def headers(self) -> list[Headers | None]:
        column: list[Any] = []
        remaining = map(Message.headers, self._messages)
        while len(column) < len(self._messages):
            try:
                column.extend(remaining)
            except (SystemError, UnicodeDecodeError):
                # A name is not UTF-8. The message now holds a half-built list, so it must not be asked again.
                column.append(None)
        return column

    @cached_property
    def timestamps(self) -> list[int]:
        return list(map(itemgetter(1), map(Message.timestamp, self._messages)))

    def timestamp(self, index: int) -> int:
        return int(self._messages[index].timestamp()[1])

    def _column(self, getter: Any) -> list[Any]:
        return list(map(getter, self._messages))


def _partition(each: TopicPartition) -> Partition:
    return Partition(each.topic, each.partition)


def _raise_any(partitions: list[TopicPartition]) -> None:
    for each in partitions:
        if each.error and each.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise KafkaException(each.error)
