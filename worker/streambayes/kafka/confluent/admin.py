from collections.abc import Sequence
from uuid import UUID

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec, ResourceType  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from streambayes.kafka.clients import Topic
from streambayes.kafka.confluent.configuration import connect
from streambayes.kafka.properties import Properties
from streambayes.kafka.protocol import Partition


class ConfluentAdmin:
    def __init__(self, properties: Properties) -> None:
        # An admin client is a producer inside, and an idempotent one needs the right to write.
        self._client = connect(AdminClient, {**properties, "enable.idempotence": "false"}, {})

    def describe(self, topics: Sequence[str]) -> dict[str, Topic]:
        self._client.poll(0)  # or its log lines pile up
        found = {}
        for name, future in self._client.describe_topics(TopicCollection(list(topics))).items():
            try:
                topic = future.result()
            except KafkaException as error:
                _tolerate(error, KafkaError.UNKNOWN_TOPIC_OR_PART)
                continue
            halves = topic.topic_id.get_most_significant_bits(), topic.topic_id.get_least_significant_bits()
            uuid = UUID(bytes=b"".join(half.to_bytes(8, signed=True) for half in halves))
            found[name] = Topic(str(uuid) if uuid.int else "", len(topic.partitions))
        return found

    def starts(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.earliest())  # type: ignore[no-untyped-call]

    def ends(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.latest())  # type: ignore[no-untyped-call]

    def configuration(self, topic: str) -> dict[str, str]:
        (future,) = self._client.describe_configs([ConfigResource(ResourceType.TOPIC, topic)]).values()
        try:
            return {name: entry.value for name, entry in future.result().items()}
        except KafkaException as error:
            _tolerate(error, KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError.TOPIC_AUTHORIZATION_FAILED)
            return {}

    def create(self, topic: str, partitions: int) -> None:
        try:
            self._client.create_topics([NewTopic(topic, partitions)])[topic].result()
        except KafkaException as error:
            _tolerate(error, KafkaError.TOPIC_ALREADY_EXISTS)

    def close(self) -> None:
        del self._client  # the library frees it once no call is using it

    def _offsets(self, partitions: Sequence[Partition], which: OffsetSpec) -> dict[Partition, int]:
        request = {TopicPartition(*partition): which for partition in partitions}
        futures = self._client.list_offsets(request, isolation_level=IsolationLevel.READ_COMMITTED)
        return {Partition(each.topic, each.partition): future.result().offset for each, future in futures.items()}


def _tolerate(error: KafkaException, *codes: int) -> None:
    if error.args[0].code() not in codes:
        raise error
