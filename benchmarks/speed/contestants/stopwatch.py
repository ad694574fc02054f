"""What a contestant is asked to do, and how it is timed."""

import time
from typing import Any

import redis
from msgspec import Struct

_LEAD_IN = 200  # events


class Job(Struct):
    bootstrap_servers: str
    redis_url: str
    topic: str
    output: str  # also names the group and the model
    events: int
    cap: float  # seconds
    classes: list[str]
    text_fields: list[str]
    settings: dict[str, Any]  # for our worker


class Timing(Struct):
    taken: int  # the lead-in too
    events: int
    seconds: float
    cpu: float
    redis_cpu: float


class Stopwatch:
    """It starts again after the first batch, so that joining the group and connecting to the output are left out."""

    def __init__(self, job: Job) -> None:
        self._job, self._redis = job, redis.from_url(job.redis_url)
        self._taken = self._untimed = 0
        self._deadline = float("inf")

    @property
    def left(self) -> int:
        return self._job.events - self._taken

    @property
    def is_over(self) -> bool:
        return not self.left or time.perf_counter() > self._deadline

    def take(self, events: int) -> None:
        """Call it when events arrive, before any work on them."""
        if events and not self._untimed and (not self._taken or self._taken >= _LEAD_IN):
            self._untimed, self._start = self._taken, self._clocks()
            if self._untimed:
                self._deadline = time.perf_counter() + self._job.cap
        self._taken += events

    def stop(self) -> None:
        """Call it once the servers have everything."""
        spans = [end - start for start, end in zip(self._start, self._clocks(), strict=True)]
        self.timing = Timing(self._taken, self._taken - self._untimed, *spans)

    def _clocks(self) -> tuple[float, float, float]:
        return time.perf_counter(), time.process_time(), redis_cpu(self._redis)


def redis_cpu(client: redis.Redis) -> float:
    used = client.info("cpu")
    return used["used_cpu_user"] + used["used_cpu_sys"]
