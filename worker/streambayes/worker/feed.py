"""Records that are polled and not yet taken. Under a backlog, the next are polled and read while the model works."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from streambayes.core.classifier import MOST_RECORDS, Classifier, Part
from streambayes.kafka.protocol import Records, Stream
from streambayes.worker.intake import Intake
from streambayes.worker.positions import Position

BACKLOG = 500  # this many records at once have more behind them


class Stretch(NamedTuple):
    """The records from `start` on, or the first of those. It has no part if only markers were passed."""

    records: Records
    start: int = 0
    part: Part | None = None
    learn: bool = True
    publish: bool = True

    @property
    def size(self) -> int:
        return len(self.part.batch.values) if self.part else 0


class Feed:
    def __init__(self, stream: Stream, intake: Intake, classifier: Classifier, positions: Iterable[Position]) -> None:
        self._stream, self._intake, self._classifier = stream, intake, classifier
        self._starts = {each.partition: (each.learned, each.published) for each in positions}
        self._waiting: deque[Stretch] = deque()
        self._ahead = 0  # how many records to poll for meanwhile; none without a backlog

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def poll(self, limit: int, timeout: float) -> None:
        polled = self._stream.poll(min(limit, MOST_RECORDS), timeout)
        self._ahead = limit if sum(len(records.offsets) for records in polled) >= BACKLOG else 0
        for records in polled:
            self._waiting += self._cut(records)

    def take(self, most: int) -> Stretch | None:
        return self._waiting.popleft() if self._waiting and self._waiting[0].size <= most else None

    def look_ahead(self) -> None:
        if self._ahead and not self._waiting:
            self.poll(self._ahead, 0)
        if self._waiting and (part := self._waiting[0].part):
            part.read()

    def end(self) -> None:
        """What is waiting is the last."""
        self._ahead = 0

    def _cut(self, records: Records) -> Iterable[Stretch]:
        """Records are learned only from `learned` on, and published only from `published` on."""
        if not records.offsets:
            yield Stretch(records)
            return
        learned, published = self._starts[records.partition]
        batch, start = self._intake.batch(records, self._classifier.settings), 0
        level = bisect_left(records.offsets, max(learned, published))
        for end, learn, publish in (level, learned < published, published < learned), (len(batch.values), True, True):
            for part in self._classifier.parts(batch.part(start, end)):
                yield Stretch(records, start, part, learn, publish)
                start += len(part.batch.values)
