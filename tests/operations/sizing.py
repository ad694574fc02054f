"""Measures the memory of a worker and of Redis, for docs/operations.md: python -m tests.operations.sizing"""

import random
import subprocess
import sys
import uuid
from contextlib import closing
from itertools import accumulate, pairwise

import psutil
from redis import Redis

from streambayes.kafka import open_cluster
from streambayes.local import LocalRedis
from streambayes.settings import resolve
from streambayes.warm_up import warm_up
from tests.operations.workers import flags, send
from tests.shared_servers import shared_kafka

WORDS = [f"word{rank}" for rank in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def events_with(counts):
    """Texts of 12 words in 10 classes, until they hold this many counts."""
    chance, seen = random.Random(0), set()
    while len(seen) < counts:
        label, words = chance.randrange(10), chance.choices(WORDS, cum_weights=ZIPF, k=12)
        seen.update((label, value) for value in [*words, *pairwise(words)])
        yield {"text": " ".join(words), "label": f"class{label}"}


def peak_of_run(given):
    """Linux starts a child's peak at its parent's size, so a small process in between does the measuring."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    run = [sys.executable, "-m", "streambayes", "run", "--until-idle", *flags(given)]
    return int(subprocess.check_output([sys.executable, "-c", measure, *run])) * (1 if psutil.MACOS else 1024)


def measure(kafka, counts):
    name, events = f"sizing-{uuid.uuid4().hex[:8]}", list(events_with(counts))
    with LocalRedis() as server, Redis.from_url(server.url) as redis:
        given = {"bootstrap_servers": kafka, "redis_url": server.url, "kafka_client": "confluent-kafka"}
        given |= {"model": name, "input_topic": [name], "output_topic": f"{name}.out"}
        with closing(open_cluster(resolve(given))) as cluster:
            cluster.create_topic(name, 1)
        send(given, events)
        sizes = {"worker, learning": peak_of_run(given), "worker, restarting": peak_of_run(given)}
        sizes["Redis"] = redis.info("memory")["used_memory"]
        found = sum(map(redis.hlen, redis.scan_iter("*:class:*")))
    print(f"{found:,} counts from {len(events):,} events:", *(f"{k} {v / 1e6:.0f} MB;" for k, v in sizes.items()))


if __name__ == "__main__":
    warm_up()
    with shared_kafka() as bootstrap_servers:
        for size in 100_000, 1_000_000, 1_950_000:
            measure(bootstrap_servers, size)
