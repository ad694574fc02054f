"""Reads committed records outside any group."""

from collections.abc import Mapping

from streambayes.kafka.connector import Connector
from streambayes.kafka.cursor import Cursor
from streambayes.kafka.protocol import Partition, Records


class KafkaReader:
    def __init__(self, connector: Connector, offsets: Mapping[Partition, int]) -> None:
        self._connection = connector.consumer()
        self._cursor = Cursor(self._connection)
        self._cursor.positions = dict(offsets)

    def poll(self, limit: int, timeout: float) -> list[Records]:
        if not self._cursor.is_placed:
            self._cursor.seek(self._cursor.positions)
        return self._cursor.poll(limit, timeout)

    def close(self) -> None:
        self._connection.close()
