"""What more workers, and a larger model, do to the cost of an event."""

import time
from collections.abc import Iterator
from itertools import accumulate, islice
from random import Random

import msgspec
from confluent_kafka import TopicPartition

from benchmarks.speed.crew import Crew, new_crew
from benchmarks.speed.plan import CLIENTS, Plan
from benchmarks.speed.servers import Servers
from benchmarks.speed.table import Table

_CLASSES, _LENGTH, _STEPS = 10, 11, (1, 7, 31, 101)


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    clients = plan.among(CLIENTS) if plan.only else CLIENTS[:1]
    events = plan.events or 300_000
    yield _by_workers(servers, plan, clients, events)
    yield _by_size(servers, clients, events)


def _by_workers(servers: Servers, plan: Plan, clients: list[str], events: int) -> Table:
    table, warm_up = Table("Workers on one model, over four partitions"), events // 10
    for workload in plan.workloads_or(["banking77"], [10, 90]):
        values = list(workload.values(warm_up + events))
        for client in clients:
            for workers in 1, 2, 4:
                with new_crew(servers, client, partitions=4) as crew, crew.working(workers):
                    crew.feed(values[:warm_up])
                    cost = crew.feed(values[warm_up:])
                table.add({"workload": str(workload), "client": client, "workers": workers} | cost)
    table.notes.append(f"CPU is that of all the workers together, on a backlog of {events:,} events.")
    return table


def _by_size(servers: Servers, clients: list[str], events: int) -> Table:
    table = Table("One worker on a small and a large model")
    for client in clients:
        for counts in 100_000, 1_000_000:
            words = counts // _CLASSES // (1 + len(_STEPS))
            with new_crew(servers, client) as crew:
                with crew.working():
                    crew.feed(_every_count(words))
                    crew.feed(islice(_walks(words, 50), 1000))
                    costs = {percent: crew.feed(islice(_walks(words, percent), events)) for percent in (10, 90)}
                facts = {"client": client, "counts": servers.counts(crew.model)}
                start = {"start to first prediction, s": _time_to_classify(crew)}
            for percent, cost in costs.items():
                table.add(facts | {"% labeled": percent} | cost | start)
    table.notes.append("The texts are new, but use only known words and pairs, evenly: the model keeps its size.")
    return table


def _time_to_classify(crew: Crew) -> float:
    with crew.servers.reader(crew.model) as consumer:
        _, end = consumer.get_watermark_offsets(TopicPartition(crew.model, 0))
        consumer.assign([TopicPartition(crew.model, 0, end)])
        crew.servers.fill(crew.topic, [b'{"id": 0, "text": "w1 w2"}'])
        start = time.monotonic()
        with crew.starting():
            if consumer.poll(120) is None:
                raise crew.workers[0].failure("classified nothing")
            return time.monotonic() - start


def _event(first: int, steps: list[int], words: int, label: int | None) -> bytes:
    text = " ".join(f"w{place % words}" for place in accumulate(steps, initial=first))
    return msgspec.json.encode({"text": text, "label": label})


def _every_count(words: int) -> Iterator[bytes]:
    """Words stand in a ring, and each is followed only by those that lie one of the steps on."""
    for step in _STEPS:
        for place in range(0, words, _LENGTH - 1):
            for label in range(_CLASSES):
                yield _event(place * step, [step] * (_LENGTH - 1), words, label)


def _walks(words: int, percent: int) -> Iterator[bytes]:
    random = Random(percent)
    while True:
        label = random.randrange(_CLASSES) if 100 * random.random() < percent else None
        yield _event(random.randrange(words), random.choices(_STEPS, k=_LENGTH - 1), words, label)
