"""Sends records outside any transaction."""

from collections.abc import Callable

from streambayes.errors import StreambayesError
from streambayes.kafka.clients import Producer
from streambayes.kafka.connection import Connection
from streambayes.kafka.connector import Connector
from streambayes.kafka.properties import MIB
from streambayes.kafka.protocol import Outgoing

_MOST_UNFLUSHED_BYTES = 4 * MIB
_RECORD_OVERHEAD_BYTES = 200


class KafkaSender:
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._producers: dict[str, Connection[Producer]] = {}
        self._unflushed_bytes = 0
        self._failure: StreambayesError | None = None

    def send(self, outgoing: Outgoing) -> None:
        topic, values, keys, headers = outgoing
        if topic not in self._producers:
            self._producers[topic] = self._connector.producer([topic])
        step = 1 + _MOST_UNFLUSHED_BYTES // (max(map(len, values), default=0) + _RECORD_OVERHEAD_BYTES)
        for start in range(0, len(values), step):
            part = slice(start, start + step)
            self._send(Outgoing(topic, values[part], keys[part], headers[part]))

    def flush(self) -> None:
        for topic in self._producers:
            self._call(topic, lambda producer: producer.flush())
        self._unflushed_bytes = 0

    def close(self) -> None:
        for connection in self._producers.values():
            connection.close()

    def _send(self, outgoing: Outgoing) -> None:
        self._call(outgoing.topic, lambda producer: producer.send(outgoing))
        self._unflushed_bytes += sum(map(len, outgoing.values)) + _RECORD_OVERHEAD_BYTES * len(outgoing.values)
        if self._unflushed_bytes > _MOST_UNFLUSHED_BYTES:
            self.flush()

    def _call(self, topic: str, work: Callable[[Producer], None]) -> None:
        # A new producer would flush happily, though its predecessor's records are lost.
        if self._failure:
            raise self._failure
        try:
            self._producers[topic].call(f"write to {topic}", work)
        except StreambayesError as error:
            self._failure = error
            raise
