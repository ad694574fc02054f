"""The River estimator, one event at a time, beside River's own."""

import time
from typing import Any

import streambayes
from benchmarks.speed.generated import Event
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table
from benchmarks.speed.ways.rivals import RiverBayes, rate


def one_at_a_time(_servers: Servers, workloads: list[Workload], events: int, cap: float) -> Table:
    table = Table("The estimator, in microseconds an event, beside River's MultinomialNB")
    for workload in workloads:
        for size in min(events // 20, 500), events // 5:
            examples = list(workload.examples(2 * size))
            lessons, questions = examples[:size], [event for event, _ in examples[size:]]
            _costs(streambayes.NaiveBayes(), lessons[:200], questions[:10], cap)  # compiles
            ours = _costs(streambayes.NaiveBayes(), lessons, questions, cap / 4)
            river = _costs(RiverBayes(workload), lessons, questions, cap / 4)
            row = {"stream": workload.stream, "events learned": size}
            for method, own, other in zip(("learn_one", "predict_proba_one"), ours, river, strict=True):
                row |= {method: own, f"River's {method}": other, f"{method}, times River": other / own}
            table.add(row)
    table.notes.append("Both start from the raw event, so making features is timed for both.")
    return table


def _costs(model: Any, lessons: list[tuple[Event, str]], questions: list[Event], cap: float) -> tuple[float, float]:
    start = time.perf_counter()
    for event, label in lessons:
        model.learn_one(event, label)
    model.predict_proba_one(questions[0])  # any learning that was put off counts as learning
    learning = (time.perf_counter() - start) / len(lessons)
    return 1e6 * learning, 1e6 / rate(lambda some: sum(map(len, map(model.predict_proba_one, some))), questions, cap)
