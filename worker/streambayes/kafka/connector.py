"""Chooses the client library, and builds its clients with the right properties."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from streambayes.errors import KafkaUnavailable, SettingsError
from streambayes.kafka.clients import Admin, Consumer, Library, Producer
from streambayes.kafka.connection import Connection
from streambayes.kafka.properties import DEFAULTS, Properties, client_properties
from streambayes.settings import Settings

_KAFKA_DEFAULT_BATCH_LIMIT = 1_048_588


class Connector:
    def __init__(self, settings: Settings, defaults: Properties = DEFAULTS) -> None:
        self.properties = client_properties(settings, defaults)
        self._library = _library(settings.kafka_client)
        self._library.check(self.properties)

    def admin(self) -> Connection[Admin]:
        return Connection(lambda: self._library.admin(self.properties), self.properties)

    def consumer(self, group: str = "") -> Connection[Consumer]:
        properties = {**self.properties, "group.id": group} if group else self.properties
        return Connection(lambda: self._library.consumer(properties), properties)

    def member(self, group: str, topics: Sequence[str]) -> Connection[Consumer]:
        def build() -> Consumer:
            # This names a missing ACL, on which kafka-python's consumer would hang.
            with closing(self._library.admin(self.properties)) as admin:
                if not admin.describe(topics):
                    raise KafkaUnavailable(f"topic {' or '.join(topics)} does not exist yet")
            consumer = self._library.consumer({**self.properties, "group.id": group})
            consumer.subscribe(topics)
            return consumer

        return Connection(build, self.properties)

    def producer(self, topics: Iterable[str], transactional_id: str = "") -> Connection[Producer]:
        def build() -> Producer:
            # A topic's size limit applies to whole batches, and librdkafka does not split one that is refused.
            with closing(self._library.admin(self.properties)) as admin:
                sizes = [self.largest_record(admin, topic) for topic in topics]
            own = {"batch.size": str(min([int(self.properties["batch.size"]), *sizes]))}
            if transactional_id:
                own["transactional.id"] = transactional_id
            return self._library.producer({**self.properties, **own})

        return Connection(build, self.properties)

    def largest_record(self, admin: Admin, topic: str) -> int:
        topic_limit = int(admin.configuration(topic).get("max.message.bytes", _KAFKA_DEFAULT_BATCH_LIMIT))
        limit = min(topic_limit, int(self.properties["message.max.bytes"]))
        framing = min(1024, limit // 4)
        return limit - framing


def _library(name: str) -> Library:
    if name == "kafka-python":
        from streambayes.kafka import python

        return python
    try:
        from streambayes.kafka import confluent
    except ModuleNotFoundError:
        raise SettingsError(
            'confluent-kafka is not installed: in a clone of streambayes, run pip install ".[confluent]", '
            'or set kafka_client = "kafka-python"'
        ) from None
    return confluent
