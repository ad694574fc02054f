"""`streambayes run`, one or more times over, on a new topic and a new model."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import psutil
from confluent_kafka import ConsumerGroupState

from benchmarks.speed.contestants.stopwatch import redis_cpu
from benchmarks.speed.processes import STREAMBAYES, launched, wait_for
from benchmarks.speed.servers import Servers
from streambayes.local.process import Process


@dataclass
class Crew:
    servers: Servers
    client: str
    topic: str
    model: str  # also the output topic
    delivery: str = "exactly-once"
    workers: list[Process] = field(default_factory=list)
    sent: int = 0

    @contextmanager
    def starting(self, workers: int = 1) -> Iterator[None]:
        command = [*STREAMBAYES, "run", "--kafka-client", self.client, "--input-topic", self.topic]
        command += ["--model", self.model, "--output-topic", self.model, "--delivery", self.delivery]
        command += ["--bootstrap-servers", self.servers.bootstrap_servers, "--redis-url", self.servers.redis_url]
        with ExitStack() as stack:
            self.workers = [
                stack.enter_context(launched("A worker", command, "working on model")) for _ in range(workers)
            ]
            yield
            for worker in self.workers:
                worker.stop()  # it leaves the group, so that the next need not wait for it

    @contextmanager
    def working(self, workers: int = 1) -> Iterator[None]:
        """Enters once the workers have shared out the partitions."""
        with self.starting(workers):
            for worker in self.workers:
                worker.wait_until_ready()
            wait_for("a stable group", self._is_stable, self.workers)
            yield

    def feed(self, values: Iterable[bytes]) -> dict[str, float]:
        """Hands the workers a backlog. Returns what an event of it cost, in microseconds of CPU."""
        with self.servers.held_back(self.topic, values) as count:
            before = self.cpu(), redis_cpu(self.servers.redis)
        self.finish(count)
        return {
            "worker CPU, µs an event": (self.cpu() - before[0]) / count * 1e6,
            "Redis CPU, µs an event": (redis_cpu(self.servers.redis) - before[1]) / count * 1e6,
        }

    def finish(self, count: int) -> None:
        """Waits until Redis has this many more events, which Kafka then has too."""
        self.sent += count
        wait_for(f"{self.sent:,} events", lambda: self._done() >= self.sent, self.workers, 180 + count / 2000)

    def cpu(self) -> float:
        return sum(sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in self.workers)

    def accuracy(self) -> float:
        totals = self.servers.totals(self.model)
        return 100 * totals["correct"] / totals["tested"]

    def _done(self) -> int:
        totals = self.servers.totals(self.model)
        return totals.get("labels", 0) + totals.get("predictions", 0)

    def _is_stable(self) -> bool:
        name = f"streambayes-{self.model}"
        group = self.servers.admin.describe_consumer_groups([name])[name].result()
        return group.state == ConsumerGroupState.STABLE and len(group.members) == len(self.workers)


@contextmanager
def new_crew(servers: Servers, client: str, partitions: int = 1) -> Iterator[Crew]:
    crew = Crew(servers, client, servers.topic(partitions), servers.topic())
    yield crew
    servers.drop(crew.topic)
    servers.drop(crew.model)
