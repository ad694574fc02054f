from collections.abc import Sequence
from uuid import UUID

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code
from kafka.protocol.consumer import OffsetSpec

from streambayes.kafka.clients import Topic
from streambayes.kafka.properties import Properties
from streambayes.kafka.protocol import Partition
from streambayes.kafka.python.bootstrap import connect


class PythonAdmin:
    def __init__(self, properties: Properties) -> None:
        self._client = connect(KafkaAdminClient, properties, {})

    def describe(self, topics: Sequence[str]) -> dict[str, Topic]:
        found = {}
        for topic in self._client.describe_topics(list(topics)):
            if not topic["error_code"]:
                uuid = UUID(str(topic.get("topic_id") or UUID(int=0)))
                found[topic["name"]] = Topic(str(uuid) if uuid.int else "", len(topic["partitions"]))
            elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
                raise for_code(topic["error_code"])(topic["name"])
        return found

    def starts(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def ends(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.LATEST)

    def configuration(self, topic: str) -> dict[str, str]:
        found = self._client.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)], config_filter="all")
        return {name: entry["value"] for name, entry in found["topic"][topic].items()}

    def create(self, topic: str, partitions: int) -> None:
        outcome = self._client.create_topics({topic: {"num_partitions": partitions}}, raise_errors=False)["topics"][0]
        if outcome["error_code"] not in (0, TopicAlreadyExistsError.errno):
            raise for_code(outcome["error_code"])(outcome.get("error_message"))

    def close(self) -> None:
        self._client.close()

    def _offsets(self, partitions: Sequence[Partition], which: int) -> dict[Partition, int]:
        request = {TopicPartition(*partition): which for partition in partitions}
        found = self._client.list_partition_offsets(request, isolation_level="read_committed")
        return {Partition(*partition): each.offset for partition, each in found.items()}
