"""The ceiling: it decodes each event, and publishes the same probabilities for each unlabeled one."""

from benchmarks.speed.contestants import confluent_loop, python_loop
from benchmarks.speed.contestants.events import Answer, Prediction, decode, encode
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run_confluent(job: Job, stopwatch: Stopwatch) -> None:
    confluent_loop.loop(job, stopwatch, _guess(job.classes), batch=10_000, transactional=True)


def run_python(job: Job, stopwatch: Stopwatch) -> None:
    python_loop.loop(job, stopwatch, _guess(job.classes), batch=10_000, transactional=True)


def _guess(classes: list[str]) -> Answer:
    label, chance = classes[0], round(1 / len(classes), 6)
    even = dict.fromkeys(classes[:10], chance)
    return lambda values: [
        encode(Prediction(event["id"], label, chance, even)) for event in map(decode, values) if "label" not in event
    ]
