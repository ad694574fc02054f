"""What a worker tells of itself. Other threads read it; only the worker writes."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from streambayes.kafka.protocol import Extent, Partition
from streambayes.worker.positions import Position
from streambayes.worker.replica import Replica

log = logging.getLogger(__name__)
_REPEAT_SECONDS = 30


@dataclass
class Vitals:
    stepped_at: float = field(default_factory=time.monotonic)  # when the loop last came round, working or waiting
    is_working: bool = False  # it has its partitions and a model
    has_redis: bool = False
    waiting_for: str = ""
    counts: Counter[str] = field(default_factory=Counter)  # of this process, once committed to Kafka
    lags: dict[Partition, tuple[int, int]] = field(default_factory=dict)  # offsets yet to learn, and to publish
    size: dict[str, int] = field(default_factory=dict)  # the model's counts, fields, classes and max_counts
    totals: dict[str, int] = field(default_factory=dict)  # of all the model's workers, as Redis has them
    on_latency: Callable[[float], None] = lambda seconds: None  # from a batch's oldest record to its commit
    _said_at: float = 0.0

    def report(self, positions: Iterable[Position], extents: Mapping[Partition, Extent], replica: Replica) -> None:
        state, self.totals = replica.classifier.model.state, replica.shared.totals
        size = {name: int(state[f"live_{name}"]) for name in ("counts", "fields", "classes")}
        self.size = size | {"max_counts": replica.settings.max_counts}
        ends = {partition: extent.end for partition, extent in extents.items()}
        self.lags = {
            each.partition: (
                max(end - (each.mark.origin if each.stored is None else each.stored), 0),
                max(end - each.published, 0),
            )
            for each in positions
            if (end := ends.get(each.partition)) is not None
        }

    def wait(self, reason: str) -> None:
        """Logs a new reason at once, and the same one now and then."""
        if reason != self.waiting_for or time.monotonic() - self._said_at > _REPEAT_SECONDS:
            log.warning("%s", reason)
            self.waiting_for, self._said_at = reason, time.monotonic()
