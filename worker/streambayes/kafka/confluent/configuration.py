"""Configures librdkafka's clients, and finds out why one cannot connect."""

import logging
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition

from streambayes.errors import SettingsError
from streambayes.kafka.failures import is_lasting, quiet_logger, without_secrets
from streambayes.kafka.properties import Properties, seconds
from streambayes.kafka.protocol import Committed, Partition

_LOGGER = quiet_logger("confluent_kafka", logging.DEBUG)

_DEFAULTS = {
    "socket.nagle.disable": "true",
    "fetch.queue.backoff.ms": "5",
    "queued.max.messages.kbytes": "16384",
    "queued.min.messages": "50000",
    "queue.buffering.max.messages": "0",
    "batch.num.messages": "100000",
}


def check(properties: Properties) -> None:
    offline = {name: value for name, value in properties.items() if name != "bootstrap.servers"}
    _build(Producer, offline, {})


def connect(kind: Callable[[dict[str, Any]], Any], properties: Properties, own: Mapping[str, Any]) -> Any:
    """A client that has reached a broker. `own` holds defaults for this kind of client."""
    errors: list[KafkaError] = []

    def note(error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            errors[:] = [error]

    client = _build(kind, properties, {**own, "error_cb": note})
    end = monotonic() + seconds(properties, "socket.connection.setup.timeout.ms")
    while True:
        try:
            client.cluster_id(timeout=0.1)
            return client
        except KafkaException:
            client.poll(0)
            cause = KafkaException(errors[0] if errors else "no answer: check the address and security.protocol")
            if is_lasting(cause) or monotonic() > end:
                raise cause from None


def topic_partitions(offsets: Mapping[Partition, Committed]) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset, note) for partition, (offset, note) in offsets.items()]


def _build(kind: Callable[[dict[str, Any]], Any], properties: Properties, own: Mapping[str, Any]) -> Any:
    refresh = {"topic.metadata.refresh.interval.ms": properties["metadata.max.age.ms"]}
    # librdkafka's own metadata.max.age.ms expires its cache, and follows from the refresh interval.
    given = {name: value for name, value in properties.items() if name != "metadata.max.age.ms"}
    try:
        return kind({**_DEFAULTS, **refresh, **own, **given, "logger": _LOGGER})
    except (KafkaException, TypeError, ValueError) as error:
        reason = error.args[0].str() if isinstance(error.args[0], KafkaError) else str(error)
        raise SettingsError(f"bad Kafka property: {without_secrets(reason.strip(), properties)}") from None
