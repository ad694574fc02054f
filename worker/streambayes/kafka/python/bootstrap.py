"""Connects kafka-python's clients. Left alone, a failed start hides its cause and leaks a thread."""

import logging
from typing import Any

from kafka.errors import KafkaConfigurationError, KafkaTimeoutError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from streambayes.errors import SettingsError
from streambayes.kafka.failures import is_lasting, quiet_logger
from streambayes.kafka.properties import Properties
from streambayes.kafka.python.configuration import arguments

# Its debug lines hold passwords and records.
quiet_logger("kafka", logging.WARNING)


def connect(kind: Any, properties: Properties, defaults: dict[str, Any]) -> Any:
    networks = []
    failures: list[Exception] = []

    class Observed(KafkaConnectionManager):  # type: ignore[misc]
        def get_connection(self, node_id: Any, *args: Any, **kwargs: Any) -> Any:
            if self.bootstrapped:
                return super().get_connection(node_id, *args, **kwargs)
            if failures and is_lasting(failures[-1]):
                raise failures[-1]
            connection = super().get_connection(node_id, *args, **kwargs)
            connection.init_future.add_errback(failures.append)
            return connection

    def network(**configs: Any) -> Any:
        selector = NetworkSelector(**configs)
        networks.append(KafkaNetClient(selector, Observed(selector, **configs)))
        return networks[0]

    given = {"metrics_enabled": False, **defaults, **arguments(properties)}
    try:
        return kind(kafka_client=network, **{key: given[key] for key in given.keys() & kind.DEFAULT_CONFIG.keys()})
    except Exception as error:
        for each in networks:
            each.close()
        if isinstance(error, KafkaConfigurationError | ValueError):
            raise SettingsError(f"bad Kafka property or bootstrap_servers: {error}") from None
        raise failures[-1] if failures and isinstance(error, KafkaTimeoutError) else error from None
