"""Facts about topics and groups."""

from collections.abc import Iterable
from time import sleep

from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

from streambayes.kafka.clients import Admin, Consumer
from streambayes.kafka.connection import Connection
from streambayes.kafka.connector import Connector
from streambayes.kafka.failures import is_lasting
from streambayes.kafka.protocol import Committed, Extent, Partition


class KafkaCluster:
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._admin = connector.admin()
        # Only a read_committed consumer waits for a pending transaction: an admin client gives the old offset.
        self._consumers: dict[str, Connection[Consumer]] = {}

    def extents(self, topics: Iterable[str]) -> dict[Partition, Extent]:
        names = list(dict.fromkeys(topics))
        if not names:
            return {}
        return self._admin.call(f"look up {', '.join(names)}", lambda admin: _extents(admin, names))

    def committed(self, group: str, partitions: Iterable[Partition]) -> dict[Partition, Committed]:
        wanted = list(partitions)
        if not wanted:
            return {}
        connection = self._consumers.setdefault(group, self._connector.consumer(group))
        return connection.call(f"read the offsets of group {group}", lambda consumer: consumer.committed(wanted))

    def is_compacted(self, topic: str) -> bool | None:
        configuration = self._admin.call(f"look up {topic}", lambda admin: admin.configuration(topic))
        policy = configuration.get("cleanup.policy")
        return None if policy is None else "compact" in policy

    def largest_record(self, topic: str) -> int:
        return self._admin.call(f"look up {topic}", lambda admin: self._connector.largest_record(admin, topic))

    def create_topic(self, topic: str, partitions: int) -> None:
        def create(admin: Admin) -> None:
            if not admin.describe([topic]):
                admin.create(topic, partitions)
                # Brokers hear of a new topic a moment after the controller has made it.
                while not admin.describe([topic]):
                    sleep(0.02)

        self._admin.call(f"create topic {topic}", create)

    def close(self) -> None:
        self._admin.close()
        for connection in self._consumers.values():
            connection.close()


# A partition has no leader for a moment when it is new, or moves.
@retry(
    retry=retry_if_exception(lambda error: not is_lasting(error)),
    wait=wait_fixed(0.05),
    stop=stop_after_delay(2),
    reraise=True,
)
def _extents(admin: Admin, names: list[str]) -> dict[Partition, Extent]:
    topics = admin.describe(names)
    partitions = [Partition(name, number) for name, topic in topics.items() for number in range(topic.partitions)]
    if not partitions:
        return {}
    starts, ends = admin.starts(partitions), admin.ends(partitions)
    return {each: Extent(starts[each], ends[each], topics[each.topic].id) for each in partitions}
