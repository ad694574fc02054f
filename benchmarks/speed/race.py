"""Runs a contestant on filled topics, and checks what it published."""

import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.speed.contestants import CONTESTANTS
from benchmarks.speed.contestants.stopwatch import Job, Timing
from benchmarks.speed.processes import launched
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from streambayes.errors import StreambayesError
from streambayes.local.process import Process
from streambayes.local.programs import installed

_FRAMEWORKS = ("quixstreams==3.28.1", "bytewax==0.21.1")  # Quix Streams needs an older confluent-kafka than ours


class Published(msgspec.Struct, gc=False):
    id: int
    label: str | None
    confidence: float
    probabilities: dict[str, float]


@dataclass
class Course:
    """A workload in a topic, for every contestant to read."""

    workload: Workload
    topic: str
    events: int
    withheld: dict[int, str]  # the classes of the unlabeled events, by id

    def job(self, servers: Servers, output: str, cap: float, settings: dict[str, Any] | None = None) -> Job:
        addresses, told = (servers.bootstrap_servers, servers.redis_url), self.workload
        return Job(*addresses, self.topic, output, self.events, cap, told.classes, told.text_fields, settings or {})


def lay_out(servers: Servers, workload: Workload, events: int) -> Course:
    course = Course(workload, servers.topic(), events, {})
    servers.fill(course.topic, workload.values(events, course.withheld))
    return course


def entered(name: str, jobs: Sequence[Job]) -> AbstractContextManager[Process]:
    contestant = CONTESTANTS[name]
    python = _frameworks_python() if contestant.is_framework else sys.executable
    command = [python, "-m", "benchmarks.speed.contestants", name, msgspec.json.encode(jobs).decode()]
    return launched(contestant.title, command)


def race(
    servers: Servers, name: str, courses: Sequence[Course], cap: float, settings: dict[str, Any] | None = None
) -> list[dict[str, Any]]:
    """A run for each course, all in one process. That first takes a course untimed, to import and compile."""
    jobs = [course.job(servers, servers.topic(), cap, settings) for course in [courses[0], *courses]]
    jobs[0].cap = 0.2
    with entered(name, jobs) as process:
        while process.running:
            time.sleep(0.1)
        if not (path := process.folder / "timings.json").exists():
            raise process.failure("failed")
        timings = msgspec.json.decode(path.read_bytes(), type=list[Timing])
    runs = []
    for course, job, timing in zip(courses, jobs[1:], timings[1:], strict=True):
        owed = {number: label for number, label in course.withheld.items() if number < timing.taken}
        accuracy = check(servers.read(job.output), owed, len(job.classes))
        totals = servers.totals(job.output)  # a labeled text with no words is a dead letter
        if (
            totals.get("labels", 0) + totals.get("dead_letters", 0) != timing.taken - len(owed)
            and "streambayes" in name
        ):
            raise StreambayesError(f"Redis lacks labels of {course.workload}")
        facts = {"contestant": name, "workload": str(course.workload), "accuracy": accuracy}
        runs.append(facts | msgspec.structs.asdict(timing) | {"rate": timing.events / timing.seconds})
    for job in jobs:
        servers.drop(job.output)
    return runs


def check(values: Iterable[bytes], owed: dict[int, str], classes: int) -> float | None:
    """Raises unless each unlabeled event has one whole prediction, in order. Returns the share that are right."""
    ids, right, shown = [], 0, 0
    for prediction in map(msgspec.json.Decoder(Published).decode, values):
        ids.append(prediction.id)
        right += prediction.label == owed.get(prediction.id)
        shown = max(shown, len(prediction.probabilities))
    if ids != list(owed):
        raise StreambayesError(f"the {len(ids):,} predictions are not those of the {len(owed):,} unlabeled events")
    if ids and shown != min(classes, 10):
        raise StreambayesError(f"predictions give {shown} probabilities, not {min(classes, 10)}")
    return right / len(ids) if ids else None


def _frameworks_python() -> Path:
    shared = [f"{name}=={version(name)}" for name in ("river", "msgspec", "redis")]
    name = "-".join(["benchmark", *_FRAMEWORKS, shared[0]]).replace("==", "-")
    return installed(name, partial(_install, [*_FRAMEWORKS, *shared])) / "bin" / "python"


def _install(requirements: list[str], folder: Path) -> None:
    pip = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for command in [sys.executable, "-m", "venv", folder], [*pip, *requirements]:
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise StreambayesError(f"cannot install {' and '.join(_FRAMEWORKS)}; leave them out with --only")
