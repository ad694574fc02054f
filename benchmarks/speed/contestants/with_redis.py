"""Naive Bayes with its counts in Redis and nowhere else: one pipelined round trip for each event."""

from collections.abc import Iterable

import numpy as np
import redis

from benchmarks.speed.contestants.events import one_by_one
from benchmarks.speed.contestants.python_loop import loop
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    pipeline = redis.from_url(job.redis_url).pipeline(transaction=False)
    keys, vocabulary = {label: f"{job.output}:class:{label}" for label in job.classes}, f"{job.output}:vocabulary"

    def learn(found: list[str], label: str) -> None:
        for feature in found:
            pipeline.hincrby(keys[label], feature)
        pipeline.hincrby(keys[label], "#events").hincrby(keys[label], "#values", len(found))
        pipeline.sadd(vocabulary, "", *found).execute()

    def classify(found: list[str]) -> Iterable[tuple[str, float]]:
        for key in keys.values():
            pipeline.hmget(key, ["#events", "#values", *found])
        *rows, distinct = pipeline.scard(vocabulary).execute()
        counts = np.array([[int(count or 0) for count in row] for row in rows])
        scores = (
            np.log1p(counts[:, 0]) + np.log1p(counts[:, 2:]).sum(1) - len(found) * np.log1p(counts[:, 1] + distinct)
        )
        odds = np.exp(scores - scores.max())
        return zip(job.classes, (odds / odds.sum()).tolist(), strict=True)

    loop(job, stopwatch, one_by_one(job.text_fields, learn, classify), batch=250)
