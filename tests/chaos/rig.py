"""Three brokers, a Redis with a replica and a Sentinel, and the workers."""

import os
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from kafka import KafkaAdminClient
from redis import RedisError

from streambayes.local import LocalKafka
from streambayes.local.ports import HOST
from streambayes.local.process import Process
from tests.chaos.workload import EVENTS, LABELS, PARTITIONS
from tests.servers import command, redis_sentinel

OUTPUT, DEAD_LETTERS = "predictions", "predictions.dead-letters"
OUTPUT_PARTITIONS = {OUTPUT: 6, DEAD_LETTERS: 1}
WORKERS = 3
_PATIENCE_SECONDS = 600
_ROOT = Path(__file__).parents[2]


class Broken(Exception):
    """A promise was not kept, or the run could not go on."""


@contextmanager
def open_rig(options, folder):
    with LocalKafka(3) as kafka, redis_sentinel() as redis, ExitStack() as processes:
        # Only a fault fails Redis over, so that a stall stays a stall.
        command(redis.sentinel, "SENTINEL", "SET", redis.service, "down-after-milliseconds", 120_000)
        with closing(KafkaAdminClient(bootstrap_servers=kafka.bootstrap_servers)) as admin:
            topics = PARTITIONS | OUTPUT_PARTITIONS
            layout = {name: {"num_partitions": count, "replication_factor": 3} for name, count in topics.items()}
            admin.create_topics(layout, wait_for_metadata=True)
        yield Rig(options, folder, kafka, redis, processes)


class Rig:
    def __init__(self, options, folder, kafka, redis, processes):
        self.kafka, self.redis, self.workers = kafka, redis, []
        self._folder, self._processes, self._started = folder, processes, 0
        self._admin = AdminClient({"bootstrap.servers": kafka.bootstrap_servers, "log_level": 0})
        self._command = [sys.executable, "-m", "tests.chaos.worker", options.without, "run"]
        self._command += ["--bootstrap-servers", kafka.bootstrap_servers, "--kafka-client", options.client]
        self._command += ["--redis-url", f"redis+sentinel://{HOST}:{redis.sentinel.port}/{redis.service}/0"]
        self._command += ["--input-topic", EVENTS, *(["--label-topic", LABELS] if options.late_labels else [])]

    def start_worker(self):
        self._started += 1
        folder = self._folder / f"worker-{self._started}"
        folder.mkdir(parents=True)
        worker = Process(folder.name, self._command, folder, "working on model")
        self._processes.callback(worker.kill)
        path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
        worker.launch(os.environ | {"PYTHONPATH": path})
        self.workers.append(worker)
        return worker

    def await_workers(self):
        self.wait("the workers to join", lambda: all(b"working on" in each.log.read_bytes() for each in self.workers))

    def hash(self, key):
        found = command(self.redis.primary, "HGETALL", f"streambayes:{{default}}:{key}")
        return {name: int(number) for name, number in found.items()}

    def await_learned(self, offsets):
        """An offset is in Redis only once Kafka has the predictions before it."""

        def has_learned():
            learned = self.hash("offsets")
            return all(learned.get(partition, 0) >= offset for partition, offset in offsets.items())

        self.wait(f"the workers to reach {dict(offsets)}", has_learned)

    def transaction_coordinator(self):
        return self._partitions("__transaction_state")[0].leader

    def await_replicas(self):
        """Losing a second broker before the first has caught up would stop Kafka itself."""
        self.wait("Kafka's replicas", lambda: all(len(each.isrs) == 3 for each in self._partitions()))
        self.wait("Redis's replica", lambda: self.redis.wait_until_replicating() or True)

    def wait(self, what, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if dead := next((worker for worker in self.workers if not worker.running), None):
                raise Broken(str(dead.failure("stopped by itself")))
            try:
                if condition():
                    return
            except (RedisError, KafkaException):
                pass
            time.sleep(0.1)
        raise Broken(f"waited {_PATIENCE_SECONDS} s for {what}")

    def _partitions(self, topic=None):
        topics = self._admin.list_topics(topic, timeout=20).topics.values()
        return [partition for each in topics for partition in each.partitions.values()]
