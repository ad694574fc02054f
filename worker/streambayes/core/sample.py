"""A small sample of a stream's events, to look at their fields one by one."""

import random
from collections import deque
from collections.abc import Iterator
from itertools import compress
from operator import not_

from streambayes.core.events import Events

_LABELED = 2000
_UNLABELED = 200
_WIDEST_GAP = 1000  # events passed over for each that is picked
_RUN = 20  # events picked in a row, so that most batches are not looked at
_LONGEST_PROSE = 1000  # characters
_LONGEST_EVENT = 1 << 15  # bytes


class _Picker:
    """Picks every event at first, and ever fewer. The gaps are random, so a stream's own rhythm hides nothing."""

    def __init__(self) -> None:
        self.picked = self._seen = self._next = 0
        self._random = random.Random(0).random

    def among(self, count: int) -> Iterator[int]:
        first, self._seen = self._seen, self._seen + count
        while self._next < self._seen:
            yield self._next - first
            self.picked += 1
            self._next += 1
            if self.picked % _RUN == 0:
                self._next += int(2 * self._random() * _RUN * min(self._next // _LABELED, _WIDEST_GAP))


class Sample:
    """Holds the latest picks. Each class has equal room, so that a rare one is not crowded out."""

    def __init__(self) -> None:
        self.unlabeled: deque[bytes] = deque(maxlen=_UNLABELED)
        self._by_class: dict[str, deque[bytes]] = {}
        self._labeled_picker, self._unlabeled_picker = _Picker(), _Picker()

    @property
    def picked(self) -> tuple[int, int]:
        """Labeled and unlabeled events, ever."""
        return self._labeled_picker.picked, self._unlabeled_picker.picked

    def add(self, events: Events, labeled: int, unlabeled: int) -> None:
        """Picks among the first so many events of each kind."""
        if picks := list(self._labeled_picker.among(labeled)):
            labels, features = list(filter(None, events.labels)), list(compress(events.features, events.labels))
            for pick in picks:
                if features[pick]:  # a late label has none
                    self._room_of(labels[pick]).append(_abridged(features[pick]))
        if picks := list(self._unlabeled_picker.among(unlabeled)):
            features = list(compress(events.features, map(not_, events.labels)))
            self.unlabeled.extend(_abridged(features[pick]) for pick in picks if features[pick])

    def labeled(self) -> list[tuple[str, bytes]]:
        """Labels with their features, shuffled."""
        rows = [(label, features) for label, kept in self._by_class.items() for features in kept]
        random.Random(0).shuffle(rows)
        return rows

    def _room_of(self, label: str) -> deque[bytes]:
        if label not in self._by_class:
            room = max(_LABELED // (len(self._by_class) + 1), 4)
            if any(kept.maxlen != room for kept in self._by_class.values()):
                self._by_class = {name: deque(kept, room) for name, kept in self._by_class.items()}
            self._by_class[label] = deque(maxlen=room)
        return self._by_class[label]


def _abridged(features: bytes) -> bytes:
    if len(features) <= _LONGEST_PROSE:
        return features
    lines = [line[:_LONGEST_PROSE] if line.startswith("\t") else line for line in features.decode().split("\n")]
    text = "\n".join(lines).encode()
    return text[: text.rfind(b"\n", 0, _LONGEST_EVENT) + 1]
