from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from operator import attrgetter
from random import randrange
from threading import Thread
from typing import Any

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaTimeoutError
from kafka.partitioner.default import murmur2

from streambayes.kafka.clients import Membership
from streambayes.kafka.properties import Properties, deadline
from streambayes.kafka.protocol import Committed, Headers, Outgoing, Partition
from streambayes.kafka.python.bootstrap import connect

# Records without a key go to one partition in runs of this many, which makes fewer and fuller batches.
_RUN = 64


class PythonProducer:
    def __init__(self, properties: Properties) -> None:
        self._timeout = deadline(properties)
        self._in_transaction = False
        self._sent: list[Any] = []
        defaults = {"enable_idempotence": True, "max_block_ms": 9000}
        if "transactional.id" in properties:
            defaults["retry_backoff_ms"] = 1  # a transaction often finds the last one still ending
        self._client = connect(KafkaProducer, properties, defaults)

    def send(self, outgoing: Outgoing) -> None:
        topic, values, keys, headers = outgoing
        partitions = _partitions(keys, len(self._client.partitions_for(topic)))
        pairs = map(_without_nulls, headers) if any(headers) else repeat([])
        send, append = self._client.send, self._client._accumulator.append
        places: dict[int, Any] = {}
        for value, key, its_pairs, partition in zip(values, keys, pairs, partitions, strict=False):
            # Half of a send's time goes to what the partition's first record has seen to, or the caller has.
            if place := places.get(partition):
                self._sent.append(append(place, None, key, value, its_pairs)[0])
            else:
                self._sent.append(send(topic, value, key, its_pairs, partition))
                places[partition] = TopicPartition(topic, partition)
        self._client._sender.wakeup()

    def flush(self) -> None:
        self._client.flush(self._timeout)
        # The library's flush says nothing of failures.
        for error in filter(None, map(attrgetter("exception"), self._sent)):
            raise error
        if not all(map(attrgetter("is_done"), self._sent)):
            for future in self._sent:
                future.get(self._timeout)
        self._sent.clear()

    def init_transactions(self) -> None:
        self._client.init_transactions()

    def transact(self, outgoing: Sequence[Outgoing], offsets: Mapping[Partition, Committed], group: Membership) -> None:
        self._client.begin_transaction()
        self._in_transaction = True
        self._send_offsets(offsets, group)
        for each in outgoing:
            self.send(each)
        # With a send unflushed, committing a transaction that timed out would seem to succeed.
        if self._sent:
            self.flush()
        self._client.commit_transaction()
        self._in_transaction = False

    def close(self) -> None:
        aborting = Thread(target=self._abort, name="kafka-abort", daemon=True)
        aborting.start()
        aborting.join(2)  # it can hang for good
        try:
            self._client.close(timeout=0)
        except KafkaTimeoutError:
            # With a record unacknowledged, close() gives up before it has stopped the thread that sends.
            self._client._sender.force_close()

    def _send_offsets(self, offsets: Mapping[Partition, Committed], group: Membership) -> None:
        if offsets:
            self._client.send_offsets_to_transaction(library_offsets(offsets), group.metadata)

    def _abort(self) -> None:
        if self._in_transaction:
            with suppress(Exception):
                self._client.abort_transaction()


def library_offsets(offsets: Mapping[Partition, Committed]) -> dict[Any, Any]:
    """confluent-kafka commits a note with a zero byte at its end, and reads past the end of one that has none."""
    return {TopicPartition(*each): OffsetAndMetadata(offset, f"{note}\0") for each, (offset, note) in offsets.items()}


def _partitions(keys: Iterable[bytes | None], count: int) -> Iterable[int]:
    """What the library's partitioner chooses for a key, without its sorting the partitions for each record."""
    if count == 1:
        return repeat(0)
    first = randrange(count)
    return [
        (first + index // _RUN if key is None else murmur2(key) & 0x7FFFFFFF) % count for index, key in enumerate(keys)
    ]


def _without_nulls(headers: Headers | None) -> list[tuple[str, bytes]]:
    """The library reads a null header value, but refuses to send one."""
    return [(name, value or b"") for name, value in headers or ()]
