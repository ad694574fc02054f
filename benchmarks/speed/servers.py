"""The broker and the Redis of a benchmark, and its own hand in them."""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import cycle

import redis
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from streambayes.kafka import open_cluster
from streambayes.local import LocalKafka, LocalRedis
from streambayes.settings import resolve
from streambayes.store.keys import prefix_of

_AS_KAFKA_STARTS = ["-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"]


class Servers:
    def __init__(self, bootstrap_servers: str, redis_url: str) -> None:
        self.bootstrap_servers, self.redis_url = bootstrap_servers, redis_url
        self.redis = redis.from_url(redis_url, decode_responses=True)
        self._client = {"bootstrap.servers": bootstrap_servers, "socket.nagle.disable": True, "log_level": 2}
        self.admin = AdminClient(self._client)

    def topic(self, partitions: int = 1) -> str:
        """A new one. Its name serves for a model and a group too."""
        name = f"speed-{uuid.uuid4().hex[:8]}"
        with closing(open_cluster(resolve({"bootstrap_servers": self.bootstrap_servers}))) as cluster:
            cluster.create_topic(name, partitions)
        return name

    def fill(self, topic: str, values: Iterable[bytes]) -> None:
        _send(*self._producer(topic, {"linger.ms": 50}), topic, values)

    @contextmanager
    def held_back(self, topic: str, values: Iterable[bytes]) -> Iterator[int]:
        """Fills the topic in a transaction, and yields the count. Readers get them all at once when the block ends."""
        transaction = {"transactional.id": topic, "transaction.timeout.ms": 600_000}
        producer, partitions = self._producer(topic, {"linger.ms": 50, **transaction})
        producer.init_transactions()
        producer.begin_transaction()
        yield _send(producer, partitions, topic, values)
        producer.commit_transaction()

    def trickle(self, topic: str, values: Iterable[bytes], rate: int) -> list[float]:
        """Sends `rate` a second, evenly. Returns when each went, by `time.monotonic`."""
        # An idempotent producer may hold back its first half second, while it waits for its id.
        producer, partitions = self._producer(topic, {"linger.ms": 0, "enable.idempotence": False})
        start, sent = time.monotonic(), []
        for number, value in enumerate(values):
            time.sleep(max(start + number / rate - time.monotonic(), 0))
            sent.append(time.monotonic())
            producer.produce(topic, value, partition=next(partitions))
            producer.poll(0)
        producer.flush()
        return sent

    def reader(self, topic: str, tells_end: bool = False) -> closing[Consumer]:
        """Of the committed records of a topic with one partition, from the first."""
        own = {"group.id": "unused", "enable.auto.commit": False, "isolation.level": "read_committed"}
        consumer = Consumer({**self._client, **own, "fetch.queue.backoff.ms": 5, "enable.partition.eof": tells_end})
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        return closing(consumer)

    def read(self, topic: str) -> Iterator[bytes]:
        with self.reader(topic, tells_end=True) as consumer:
            while True:
                for record in consumer.consume(10_000, 0.05):
                    if not (error := record.error()):
                        yield record.value()
                    elif error.code() == KafkaError._PARTITION_EOF:
                        return
                    else:
                        raise KafkaException(error)

    def totals(self, model: str) -> dict[str, int]:
        return {name: int(count) for name, count in self.redis.hgetall(f"{prefix_of(model)}totals").items()}

    def counts(self, model: str) -> int:
        return sum(map(self.redis.hlen, set(self.redis.scan_iter(f"{prefix_of(model)}class:*", 1000))))

    def drop(self, name: str) -> None:
        """Deletes the topic and the Redis keys of this name."""
        for key in self.redis.scan_iter(f"*{name}*", 1000):
            self.redis.delete(key)
        self.admin.delete_topics([name])[name].result()

    def _producer(self, topic: str, properties: dict[str, object]) -> tuple[Producer, Iterator[int]]:
        producer = Producer({**self._client, "enable.idempotence": True, **properties})
        return producer, cycle(sorted(producer.list_topics(topic, 30).topics[topic].partitions))


def _send(producer: Producer, partitions: Iterator[int], topic: str, values: Iterable[bytes]) -> int:
    count = 0
    for count, value in enumerate(values, 1):
        producer.produce(topic, value, partition=next(partitions))
        if count % 50_000 == 0:
            producer.flush()
    producer.flush()
    return count


@contextmanager
def local_servers() -> Iterator[Servers]:
    with LocalKafka(java_options=_AS_KAFKA_STARTS) as kafka, LocalRedis() as store:
        yield Servers(kafka.bootstrap_servers, store.url)
