"""One model with its topics: filled, worked on by in-process workers, and read back round the code under test."""

import json
import random
import time
from collections import Counter, defaultdict
from itertools import pairwise

from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec
from redis import Redis

from streambayes.kafka import open_cluster, open_stream
from streambayes.settings import merged, resolve
from streambayes.store import Writer
from streambayes.worker.loop import Worker
from streambayes.worker.vitals import Vitals
from tests.kafka.topics import QUICK, producer, read

PATIENCE_SECONDS = 120
CLASSES = ["billing", "shipping", "tech"]


def tickets(count, first=0):
    """Two in three have a label."""
    events = []
    for number in range(first, first + count):
        chance = random.Random(number)
        kind = chance.randrange(len(CLASSES))
        text = " ".join(f"w{chance.randrange(5 * kind, 5 * kind + 12)}" for _ in range(3))
        event = {"id": number, "text": text, "channel": chance.choice(["chat", "email"])}
        events.append(event | ({"label": CLASSES[kind]} if number % 3 else {}))
    return events


def recount(events):
    """The hashes that these tickets must make, by the end of their keys."""
    hashes = defaultdict(Counter)
    for event in events:
        if label := event.get("label"):
            words = event["text"].split()
            hashes["classes"][label] += 1
            hashes[f"class:{label}"].update([f"channel={event['channel']}", *(f"text={word}" for word in words)])
            hashes[f"class:{label}"].update(f"text#pair={first} {second}" for first, second in pairwise(words))
    return {key: dict(counts) for key, counts in hashes.items()}


def asked(events):
    return [event["id"] for event in events if "label" not in event]


def step_until(condition, *workers):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        for worker in workers:
            worker.step()


class Job:
    def __init__(self, servers, redis_url, name, client):
        self.servers, self.model, self.group = servers, name, f"streambayes-{name}"
        self.input, self.output, self.dead_letters = f"{name}.in", f"{name}.out", f"{name}.out.dead-letters"
        self.given = {"bootstrap_servers": servers, "redis_url": redis_url, "model": name, "kafka_client": client}
        self.given |= {"input_topic": [self.input], "output_topic": self.output}
        self.given["kafka"] = QUICK | {"metadata.max.age.ms": 1000}
        self.redis = Redis.from_url(redis_url, decode_responses=True, protocol=2)
        self.admin = AdminClient({"bootstrap.servers": servers})
        self.producer = producer(servers, **{"message.max.bytes": 10 << 20, "enable.idempotence": True})
        self._workers = []

    def send(self, values, topic=None, partition=0, **fields):
        errors = []
        for value in values:
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            fields["on_delivery"] = lambda error, _: errors.append(error)
            self.producer.produce(topic or self.input, value, partition=partition, **fields)
        self.producer.flush(PATIENCE_SECONDS)
        assert errors == [None] * len(values)
        return values

    def start(self, **given):
        given = merged(self.given, given)
        settings = resolve(given)
        store = Writer(settings.redis_url, settings.model)
        self._workers.append(Worker(given, open_cluster(settings), open_stream(settings), store, Vitals()))
        return self._workers[-1]

    def stop(self, worker):
        self._workers.remove(worker)
        worker.close()

    def run(self, **given):
        """As `streambayes run --until-idle`."""
        worker = self.start(**given)
        try:
            step_until(lambda: worker.step(until_idle=True))
        finally:
            self.stop(worker)
        return worker

    def catch_up(self, *workers, topics=None):
        ends = self.ends(*topics or [self.input])
        step_until(lambda: self.numbers("offsets") == ends and self.group_offsets() == ends, *workers)

    def close(self):
        for worker in self._workers:
            worker.close()
        self.redis.close()

    def ends(self, *topics):
        request = {TopicPartition(topic, n): OffsetSpec.latest() for topic in topics for n in self._partitions(topic)}
        return {_name(each): end.result().offset for each, end in self.admin.list_offsets(request).items()}

    def group_offsets(self):
        return {_name(each): each.offset for each in self._committed()}

    def note(self):
        return self._committed()[0].metadata

    def key(self, name, model=None):
        return f"streambayes:{{{model or self.model}}}:{name}"

    def numbers(self, name, model=None):
        return {field: int(number) for field, number in self.redis.hgetall(self.key(name, model)).items()}

    def counts(self, model=None):
        names = [key.partition("}:")[2] for key in self.redis.keys(self.key("class*", model))]
        return {name: self.numbers(name, model) for name in names}

    def lose_the_model(self):
        self.redis.delete(*self.redis.keys(self.key("*")))

    def messages(self, topic):
        return read(self.servers, topic, len(self._partitions(topic)))

    def predictions(self, topic=None):
        return [json.loads(message.value()) for message in self.messages(topic or self.output)]

    def answered(self, topic=None):
        return sorted(prediction["id"] for prediction in self.predictions(topic))

    def _committed(self):
        found = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(self.group)])[self.group]
        return found.result().topic_partitions

    def _partitions(self, topic):
        return self.admin.list_topics(topic, PATIENCE_SECONDS).topics[topic].partitions


def _name(partition):
    return f"{partition.topic}:{partition.partition}"
