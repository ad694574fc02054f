"""What `streambayes status` shows. None stands for what could not be read, or is not there."""

from msgspec import Struct


class Connection(Struct):
    address: str
    connected: bool


class RedisConnection(Connection):
    used_bytes: int | None
    max_bytes: int | None
    eviction_policy: str | None


class Model(Struct):
    classes: int
    labels: int
    predictions: int
    dead_letters: int
    waiting_labels: int
    unmatched_labels: int


class Progress(Struct):
    topic: str
    partition: int
    start: int | None
    end: int | None
    learned: int | None
    published: int | None
    learn_lag: int | None
    publish_lag: int | None


class Finding(Struct, frozen=True):
    kind: str
    message: str  # the cause, then the remedy


class Report(Struct):
    ok: bool
    model: str
    group: str
    kafka: Connection
    redis: RedisConnection
    totals: Model | None
    partitions: list[Progress]
    problems: list[Finding]
    notes: list[Finding]  # worth knowing, but no fault
