"""Vowpal Wabbit's one-against-all logistic regression, on confluent-kafka."""

from vowpalwabbit import Workspace

from benchmarks.speed.contestants.confluent_loop import loop
from benchmarks.speed.contestants.events import one_by_one
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    model = Workspace(f"--oaa {len(job.classes)} --loss_function logistic --probabilities --quiet")
    numbers = {label: number for number, label in enumerate(job.classes, 1)}
    answer = one_by_one(
        job.text_fields,
        learn=lambda found, label: model.learn(f"{numbers[label]} | {_line(found)}"),
        classify=lambda found: zip(job.classes, model.predict(f"| {_line(found)}"), strict=True),
    )
    loop(job, stopwatch, answer, batch=5000)
    model.finish()


def _line(found: list[str]) -> str:
    return " ".join(found).replace(":", "_").replace("|", "_")
