"""From sending an event to reading its committed prediction, at a steady rate. Also what an idle worker costs."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import msgspec
import numpy as np

from benchmarks.speed.crew import Crew, new_crew
from benchmarks.speed.plan import CLIENTS, Plan
from benchmarks.speed.race import Course, Published, entered
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table
from streambayes.errors import StreambayesError

RATE = 1000


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    names, events = plan.among([*CLIENTS, "river"]), plan.events or 20_000
    workloads = plan.workloads_or(["sms"], [10])
    _warm_up(servers, workloads[0], 3 * events)
    table = Table(f"Latency at {RATE:,} events a second")
    for workload in workloads:
        for name, delivery in product(names, ("exactly-once", "at-least-once")):
            if (name, delivery) == ("river", "exactly-once"):
                continue
            with new_crew(servers, name) as crew:
                crew.delivery = delivery
                row = (_river if name == "river" else _ours)(crew, workload, events, plan.cap)
            table.add(row)
    table.notes.append(f"Of {events:,} events, the first quarter is left out.")
    yield table


def _warm_up(servers: Servers, workload: Workload, events: int) -> None:
    """A JVM compiles its request handling only after thousands of small transactions."""
    with new_crew(servers, "confluent-kafka") as crew, crew.working():
        crew.finish(len(servers.trickle(crew.topic, workload.values(events), RATE)))


def _ours(crew: Crew, workload: Workload, events: int, cap: float) -> dict[str, Any]:
    with crew.working():
        row = {"worker": f"streambayes, {crew.client}, {crew.delivery}"} | _delays(crew, workload, events)
        crew.finish(events)
        time.sleep(cap / 4)
        before, start = crew.cpu(), time.monotonic()
        time.sleep(2 * cap)
        return row | {"idle CPU, % of a core": 100 * (crew.cpu() - before) / (time.monotonic() - start)}


def _river(crew: Crew, workload: Workload, events: int, _cap: float) -> dict[str, Any]:
    job = Course(workload, crew.topic, events, {}).job(crew.servers, crew.model, cap=60 + 2 * events / RATE)
    with entered("river", [job]):
        return {"worker": "kafka-python + River, at-least-once"} | _delays(crew, workload, events)


def _delays(crew: Crew, workload: Workload, events: int) -> dict[str, Any]:
    owed: dict[int, str] = {}
    values, servers, read = list(workload.values(events, owed)), crew.servers, {}
    if not owed:
        raise StreambayesError(f"{workload} has no unlabeled event to time")
    first = min(owed) + 1
    with servers.reader(crew.model) as consumer, ThreadPoolExecutor(1) as sender:

        def read_one() -> None:
            if (record := consumer.poll(120)) is None:
                raise StreambayesError(f"{len(owed) - len(read):,} predictions never came")
            read[msgspec.json.decode(record.value(), type=Published).id] = time.monotonic()

        servers.fill(crew.topic, values[:first])
        read_one()  # so the worker is up, and has compiled
        sending = sender.submit(servers.trickle, crew.topic, values[first:], RATE)
        while len(read) < len(owed):
            read_one()
        sent = dict(enumerate(sending.result(), first))
    delays = [1000 * (read[number] - sent[number]) for number in owed if number >= max(first, events // 4)]
    median, tail = np.percentile(delays, [50, 99]).tolist()
    return {"workload": str(workload), "median, ms": median, "99th percentile, ms": tail}
