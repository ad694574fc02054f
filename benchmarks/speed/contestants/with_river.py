"""A plain at-least-once loop on kafka-python and River."""

from benchmarks.speed.contestants.python_loop import loop
from benchmarks.speed.contestants.river_model import river_answer
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    loop(job, stopwatch, river_answer(job.text_fields), batch=1000)
