from collections import deque
from collections.abc import Mapping, Sequence
from itertools import repeat
from time import monotonic, sleep
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from streambayes.kafka.clients import Membership
from streambayes.kafka.confluent.configuration import connect, topic_partitions
from streambayes.kafka.properties import Properties, deadline
from streambayes.kafka.protocol import Committed, Outgoing, Partition

# librdkafka adds a partition this long after its first record. Woken sooner, it sleeps another whole millisecond.
_ADDING_SECONDS = 0.001


class ConfluentProducer:
    def __init__(self, properties: Properties) -> None:
        self._timeout = deadline(properties)
        self._in_transaction = False
        self._topics: set[str] = set()
        failures: deque[KafkaError] = deque(maxlen=1)
        self._failures = failures
        own: dict[str, Any] = {
            "retry.backoff.ms": 1,
            "topic.metadata.propagation.max.ms": 5000,
        }
        if name := properties.get("transactional.id"):
            # A commit returns before the brokers have written its markers. A client that adds a partition before
            # then is refused, and librdkafka waits 20 ms to try again. So two take turns.
            variants = [{**properties, "transactional.id": f"{name}-{turn}"} for turn in range(2)]
        else:
            variants = [dict(properties)]
            # A callback takes the GIL for each record. A transaction needs none: its commit fails if a record has.
            own["delivery.report.only.error"] = True
            own["on_delivery"] = lambda error, _: failures.append(error)
            own["sticky.partitioning.linger.ms"] = 0
        self._clients = deque(connect(Producer, each, own) for each in variants)

    def send(self, outgoing: Outgoing) -> None:
        produce = self._client.produce
        topic, values, keys, headers = outgoing
        self._topics.add(topic)
        if any(headers):
            for value, key, pairs in zip(values, keys, headers, strict=True):
                produce(topic, value, key, headers=list(pairs or ()))
        else:
            deque(map(produce, repeat(topic), values, keys), maxlen=0)

    def flush(self) -> None:
        unsent = self._client.flush(self._timeout)
        if self._failures:
            raise KafkaException(self._failures[0])
        if unsent:
            raise TimeoutError(f"{unsent} records were not acknowledged")

    def init_transactions(self) -> None:
        for client in self._clients:
            client.init_transactions(self._timeout)

    def transact(self, outgoing: Sequence[Outgoing], offsets: Mapping[Partition, Committed], group: Membership) -> None:
        self._clients.rotate()
        self._client.begin_transaction()
        self._in_transaction = True
        try:
            for each in outgoing:  # first, so that their partitions are added while the offsets are under way
                self.send(each)
            added_by = monotonic() + _ADDING_SECONDS
            self._send_offsets(offsets, group)
            sleep(max(added_by - monotonic(), 0))
            self._client.commit_transaction(self._timeout)
        except KafkaException as error:
            if error.args[0].code() == KafkaError._INCONSISTENT:  # all that it says of a topic it could not write to
                self._raise_topic_errors()
            raise
        self._in_transaction = False

    def close(self) -> None:
        client = self._client
        self._clients.clear()  # the library frees each once no call is using it
        if self._in_transaction:
            client.abort_transaction(self._timeout)
        client.purge()

    @property
    def _client(self) -> Any:
        return self._clients[0]

    def _send_offsets(self, offsets: Mapping[Partition, Committed], group: Membership) -> None:
        if offsets:
            self._client.send_offsets_to_transaction(topic_partitions(offsets), group.metadata, self._timeout)

    def _raise_topic_errors(self) -> None:
        for topic in self._topics:
            if error := self._client.list_topics(topic, self._timeout).topics[topic].error:
                raise KafkaException(error)
