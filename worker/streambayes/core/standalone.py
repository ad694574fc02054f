"""A classifier with no servers behind it, as `pipe` and `evaluate` use."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from streambayes.core.absorbing import load
from streambayes.core.classifier import Batch, Classifier, Outcome
from streambayes.core.compacting import compact, is_sparse
from streambayes.core.decoding import Value
from streambayes.core.snapshot import Snapshot
from streambayes.core.upkeep import keep_up
from streambayes.settings import Settings


class Standalone(Classifier):
    def __init__(self, settings: Settings, start: Snapshot | None = None) -> None:
        start = start or Snapshot()
        remembered = start.remembered
        super().__init__(settings, load(settings, start), lambda keys: [remembered.get(key) for key in keys])
        self._clock = 0
        self._sweep_at = 1000

    def feed(
        self, file: str, lines: Sequence[int], values: Sequence[Value], learn: bool = True
    ) -> Iterator[tuple[Batch, Outcome]]:
        """Takes all the values, a part at a time. Class numbers in an outcome hold until the next is asked for."""
        self._clock = max(self._clock, time.time_ns() // 1_000_000)
        parts = deque(self.parts(Batch(file, None, lines, values, [self._clock] * len(values))))
        while parts:
            for batch, outcome in self.work_through(parts.popleft(), learn, chores=[parts[0].read] if parts else ()):
                yield batch, outcome
                if outcome.is_upkeep_due:
                    keep_up(self.model)
                if is_sparse(self.model):
                    compact(self.model)
        if self.memory and len(self.memory.changed) > self._sweep_at:
            self.memory.expire_unwritten(self._clock)
            self._sweep_at = 2 * len(self.memory.changed) + 1000
