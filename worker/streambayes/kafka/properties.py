"""Client properties under librdkafka's names: our defaults, the user's over them, and those that are fixed."""

from collections.abc import Iterator, Mapping
from typing import Any

from streambayes.errors import SettingsError
from streambayes.settings import Settings

Properties = Mapping[str, str]

MIB = 1024 * 1024

DEFAULTS = {
    "client.id": "streambayes",
    # These bound how long a fault holds work up.
    "socket.connection.setup.timeout.ms": "5000",
    "reconnect.backoff.max.ms": "1000",
    "session.timeout.ms": "10000",
    "heartbeat.interval.ms": "1000",
    "transaction.timeout.ms": "10000",
    "max.poll.interval.ms": "60000",
    "metadata.max.age.ms": "5000",
    # A seek waits for the fetch before it.
    "fetch.wait.max.ms": "250",
    "fetch.max.bytes": str(4 * MIB),
    # A flush ends the lingering, so it adds no delay.
    "linger.ms": "100",
    "batch.size": "1000000",
    "message.max.bytes": str(2 * MIB),
}

# A sender cannot start again, so its deadline lets it sit out the election of a new leader.
SENDER_DEFAULTS = {**DEFAULTS, "transaction.timeout.ms": "60000"}

FIXED = {
    "enable.auto.commit": "false",
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
    "partition.assignment.strategy": "roundrobin",
    "group.protocol": "classic",
    "enable.idempotence": "true",
    "acks": "all",
    "partitioner": "murmur2_random",
}

_RESERVED = {
    "bootstrap.servers": "use the setting bootstrap_servers",
    "group.id": "the group is named after the setting model",
    "transactional.id": "each worker makes its own, which starts with the group's name",
    "enable.partition.eof": "it makes the client skip an offset",
    "queue.buffering.max.messages": "the setting batch_size bounds the queue",
    "queue.buffering.max.kbytes": "the setting batch_size bounds the queue",
}

# Java's names, and librdkafka's second names.
_ALIASES = {
    "auto.commit.enable": "enable.auto.commit",
    "compression.codec": "compression.type",
    "fetch.max.wait.ms": "fetch.wait.max.ms",
    "max.in.flight": "max.in.flight.requests.per.connection",
    "max.request.size": "message.max.bytes",
    "message.send.max.retries": "retries",
    "message.timeout.ms": "delivery.timeout.ms",
    "metadata.broker.list": "bootstrap.servers",
    "queue.buffering.max.ms": "linger.ms",
    "request.required.acks": "acks",
    "sasl.mechanisms": "sasl.mechanism",
}


def client_properties(settings: Settings, defaults: Properties) -> Properties:
    given = dict(_flattened(settings.kafka))
    for name, value in given.items():
        dotted = name.replace("_", ".")
        if dotted in _RESERVED:
            raise SettingsError(f"Kafka property {name} cannot be set: {_RESERVED[dotted]}")
        if FIXED.get(dotted, value) != value:
            raise SettingsError(f"Kafka property {name} cannot be changed: workers rely on its being {FIXED[dotted]}")
        if dotted in DEFAULTS and DEFAULTS[dotted].isdigit() and not value.isdecimal():
            raise SettingsError(f"Kafka property {name} must be a whole number")
    return {**defaults, **given, **FIXED, "bootstrap.servers": settings.bootstrap_servers}


def seconds(properties: Properties, name: str) -> float:
    return int(properties[name]) / 1000


def deadline(properties: Properties) -> float:
    """How long one call may take. A transaction that takes longer is lost anyway."""
    return seconds(properties, "transaction.timeout.ms")


def secrets(properties: Properties) -> list[str]:
    words = ("password", "secret", "passphrase", "key.pem", "jaas", "oauthbearer.config", "proxy")
    return [value for name, value in properties.items() if value and any(word in name for word in words)]


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads an unquoted dotted name as nested tables."""
    for key, value in table.items():
        name = prefix + key
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name}.")
        elif isinstance(value, str | int | float):
            # librdkafka takes a topic's properties with this prefix too.
            bare = name.removeprefix("topic.")
            name = _ALIASES.get(bare, bare if bare in FIXED else name)
            yield name, str(value).lower() if isinstance(value, bool) else str(value)
        else:
            raise SettingsError(f"Kafka property {name} must be a string, a number or a boolean")
