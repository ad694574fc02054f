"""A seeded stream of records, and what must come of it, worked out with none of the product's code."""

import json
import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from itertools import pairwise

from tests.kafka.topics import producer

EVENTS, LABELS = "events", "labels"
PARTITIONS = {EVENTS: 6, LABELS: 4}
CLASSES = ["billing", "fraud", "sales", "shipping", "tech"]
_WORDS = [f"w{number}" for number in range(60)]
_TICK_SECONDS = 0.02


class Workload:
    def __init__(self, servers, seed, late_labels):
        self._random, self._late_labels = random.Random(seed), late_labels
        self._errors = []
        reports = {"delivery.report.only.error": True, "on_delivery": lambda error, _: self._errors.append(error)}
        patient = {"enable.idempotence": True, "message.timeout.ms": 0, "queue.buffering.max.messages": 0}
        alert = {"topic.metadata.refresh.interval.ms": 1000, "reconnect.backoff.max.ms": 500, "log_level": 0}
        self._producer = producer(servers, **reports, **patient, **alert)
        self._clock = time.time_ns() // 1_000_000 - 86_400_000
        self._features, self._labels = {}, {}
        self.events = self.tombstones = 0
        self.ends = Counter()  # by topic:partition
        self.questions, self.broken = defaultdict(list), defaultdict(list)  # in order, by key

    def send(self, count):
        for _ in range(count):
            self._send_event()
            if self._late_labels and self._random.random() < 0.4:
                self._send_label()
        self._producer.poll(0)

    @contextmanager
    def flowing(self, most, per_second):
        is_over = threading.Event()

        def flow():
            end, step = self.events + most, max(round(per_second * _TICK_SECONDS), 1)
            while self.events < end and not is_over.wait(_TICK_SECONDS):
                self.send(min(step, end - self.events))

        thread = threading.Thread(target=flow)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()

    def flush(self):
        assert not self._producer.flush(120) and not self._errors, f"Kafka did not take the input: {self._errors[:1]}"

    def recount(self):
        """The model's hashes as they must be, by the end of their keys."""
        hashes = {"classes": Counter()} | {f"class:{name}": Counter() for name in CLASSES}
        for number, label in self._labels.items():
            if label and number in self._features:
                *words, user = self._features[number]
                pairs = [f"text#pair={first} {second}" for first, second in pairwise(words)]
                hashes["classes"][label] += 1
                hashes[f"class:{label}"].update([f"user=u{user}", *(f"text={word}" for word in words), *pairs])
        return hashes

    def totals(self):
        return {
            "records": self.ends.total(),
            "predictions": sum(map(len, self.questions.values())),
            "dead_letters": sum(map(len, self.broken.values())),
            "skipped": self.tombstones,
            "waiting_labels": sum(bool(label) and each not in self._features for each, label in self._labels.items()),
        }

    def _send_event(self):
        number, draw, customer = self.events, self._random.random(), self._random.randrange(3000)
        self.events += 1
        key = b"customer-%d" % customer
        if draw < 0.002:
            value, self.tombstones = None, self.tombstones + 1
        elif draw < 0.01:
            value = b'{"id": %d, "text": "cut sho' % number
            self.broken[key].append(value)
        else:
            kind = number % len(CLASSES)
            words = self._random.choices(_WORDS[10 * kind : 10 * kind + 20], k=3)
            user = self._random.randrange(40_000)  # rare values, whose counts are often 0 or 1
            self._features[number] = (*words, user)
            event = {"id": number, "text": " ".join(words), "user": f"u{user}"}
            if draw < (0.2 if self._late_labels else 0.5):
                event["label"] = self._labels[number] = CLASSES[kind]
            else:
                self.questions[key].append(number)
            value = json.dumps(event).encode()
        self._produce(EVENTS, customer, key, value)

    def _send_label(self):
        """Early, prompt or late. Two for one id make a repeat, a correction or a retraction."""
        number = self.events - self._random.randrange(-200, self._random.choice([200, 5000, 50_000]))
        label = self._random.choice([CLASSES[number % len(CLASSES)]] * 14 + CLASSES + [None])
        self._labels[number] = label
        value = json.dumps({"id": number, "label": label}).encode()
        self._produce(LABELS, self._random.randrange(100), None, value)

    def _produce(self, topic, spread, key, value):
        partition, self._clock = spread % PARTITIONS[topic], self._clock + 1
        self._producer.produce(topic, value, key, partition, timestamp=self._clock)
        self.ends[f"{topic}:{partition}"] += 1
