"""Connects kafka-python's clients.

Left alone, a failed start hides its cause and leaks a thread, and one frozen broker can use up all of its time.
"""

import logging
from time import monotonic
from typing import Any

from kafka.errors import KafkaConfigurationError, KafkaTimeoutError, NodeNotReadyError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from streambayes.errors import SettingsError
from streambayes.kafka.failures import is_lasting, quiet_logger
from streambayes.kafka.properties import Properties, deadline
from streambayes.kafka.python.configuration import arguments

# Its debug lines hold passwords and records.
quiet_logger("kafka", logging.WARNING)

# When each bootstrap address last failed any client in this process.
_failed_at: dict[tuple[str, int], float] = {}


def connect(kind: Any, properties: Properties, defaults: dict[str, Any]) -> Any:
    networks = []
    failures: list[Exception] = []

    def network(**configs: Any) -> Any:
        selector = NetworkSelector(**configs)
        networks.append(KafkaNetClient(selector, _Connections(selector, failures, configs)))
        return networks[0]

    # A request to a frozen broker must time out early enough to be sent to another.
    common = {"metrics_enabled": False, "request_timeout_ms": min(30_000, int(deadline(properties) * 500))}
    given = {**common, **defaults, **arguments(properties)}
    try:
        return kind(kafka_client=network, **{key: given[key] for key in given.keys() & kind.DEFAULT_CONFIG.keys()})
    except Exception as error:
        for each in networks:
            each.close()
        if isinstance(error, KafkaConfigurationError | ValueError):
            raise SettingsError(f"bad Kafka property or bootstrap_servers: {error}") from None
        raise failures[-1] if failures and isinstance(error, KafkaTimeoutError) else error from None


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    def __init__(self, selector: Any, failures: list[Exception], configs: dict[str, Any]) -> None:
        super().__init__(selector, **configs)
        self._failures = failures
        self._attempt_ms = configs["bootstrap_timeout_ms"] / min(2, len(self.cluster.bootstrap_brokers()))

    def get_connection(self, node_id: Any, timeout_ms: float | None = None, **options: Any) -> Any:
        if self.bootstrapped or timeout_ms is None:
            return super().get_connection(node_id, timeout_ms, **options)
        if self._failures and is_lasting(self._failures[-1]):
            raise self._failures[-1]
        addresses = {broker.node_id: (broker.host, broker.port) for broker in self.cluster.bootstrap_brokers()}
        if _failed_at.get(addresses[node_id], 0) > min(_failed_at.get(each, 0) for each in addresses.values()):
            raise NodeNotReadyError(node_id)  # the library then draws another

        def note(error: Exception) -> None:
            self._failures.append(error)
            _failed_at[addresses[node_id]] = monotonic()

        connection = super().get_connection(node_id, min(timeout_ms, self._attempt_ms), **options)
        connection.init_future.add_errback(note)
        return connection

    async def _build_transport(self, *args: Any, **options: Any) -> Any:
        """A broker refuses a login and hangs up. If both arrive together, the library would drop the refusal."""
        transport = await super()._build_transport(*args, **options)
        if not self.bootstrapped:
            receive = transport._sock_recv

            def data_before_error() -> tuple[bytes, Exception | None]:
                data, error = receive()
                return data, None if data else error

            transport._sock_recv = data_before_error
        return transport
