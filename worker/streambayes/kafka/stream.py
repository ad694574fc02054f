"""A member of the model's consumer group, with its producer."""

from collections.abc import Mapping, Sequence
from time import monotonic
from uuid import uuid4

from streambayes.errors import Stale
from streambayes.kafka.clients import Consumer, Membership, Producer
from streambayes.kafka.connector import Connector
from streambayes.kafka.cursor import Cursor, require
from streambayes.kafka.failures import START_TRANSACTIONS
from streambayes.kafka.properties import seconds
from streambayes.kafka.protocol import Committed, Outgoing, Partition, Records
from streambayes.settings import Settings

_JOIN_SECONDS = 1


class KafkaStream:
    def __init__(self, connector: Connector, settings: Settings) -> None:
        self._group = settings.group
        self._inputs = ", ".join(settings.topics)
        self._transactional = settings.delivery == "exactly-once"
        # The id stays the same for each new producer, which thereby ends the last one's transaction.
        transactional_id = f"{settings.group}-{uuid4().hex}" if self._transactional else ""
        self._producer = connector.producer([settings.output_topic, settings.dead_letter_topic], transactional_id)
        self._consumer = connector.member(settings.group, settings.topics)
        self._cursor = Cursor(self._consumer)
        self._membership: Membership | None = None
        self._initialized: Producer | None = None
        self._joining_seconds = 0.0
        # A sound join may have to outwait a dead member's session.
        self._most_joining_seconds = seconds(connector.properties, "session.timeout.ms") + 8

    def claim(self) -> dict[Partition, Committed | None] | None:
        self._membership = None
        self._cursor.forget()
        membership = self._consumer.call(f"join group {self._group} on {self._inputs}", self._join)
        if membership is None:
            return None
        if self._transactional:
            self._producer.call("connect a producer", lambda _: None)  # so that the next hint is not given in vain
            self._producer.call(START_TRANSACTIONS, self._init_transactions)
        partitions = membership.partitions
        committed = self._consumer.call(
            f"read the offsets of group {self._group}",
            lambda consumer: consumer.committed(partitions) if partitions else {},
        )
        self._membership = membership
        return {partition: committed.get(partition) for partition in partitions}

    def seek(self, offsets: Mapping[Partition, int]) -> None:
        self._cursor.seek(offsets, self._claimed())

    def poll(self, limit: int, timeout: float) -> list[Records]:
        return self._cursor.poll(limit, timeout)

    def publish(self, outgoing: Sequence[Outgoing], offsets: Mapping[Partition, Committed]) -> None:
        membership = self._claimed()
        outgoing = [each for each in outgoing if each.values]
        if not outgoing and not offsets:
            return
        topics = ", ".join(sorted({each.topic for each in outgoing}))
        action = f"write to {topics}" if topics else "commit offsets"

        def deliver(producer: Producer) -> None:
            for each in outgoing:
                producer.send(each)
            producer.flush()

        def commit(consumer: Consumer) -> None:
            # A consumer commits for its present generation, whichever that is.
            require(consumer, membership)
            consumer.commit(offsets)

        try:
            if self._transactional:
                self._producer.call(action, lambda producer: producer.transact(outgoing, offsets, membership))
                return
            if outgoing:
                self._producer.call(action, deliver)
            if offsets:
                self._consumer.call("commit offsets", commit)
        except BaseException:
            self._membership = None  # or the next batch's offsets would pass over this one
            raise

    def close(self) -> None:
        self._producer.close()
        self._consumer.close()

    def _claimed(self) -> Membership:
        if self._membership is None:
            raise Stale("the partitions must be claimed again")
        return self._membership

    def _join(self, consumer: Consumer) -> Membership | None:
        start, waited = monotonic(), self._joining_seconds
        self._joining_seconds = 0
        consumer.join(_JOIN_SECONDS)
        if membership := consumer.membership:
            return membership
        if waited > self._most_joining_seconds:
            raise TimeoutError(f"still joining after {waited:.0f} s")
        self._joining_seconds = waited + monotonic() - start
        return None

    def _init_transactions(self, producer: Producer) -> None:
        if producer is not self._initialized:
            producer.init_transactions()
            self._initialized = producer
