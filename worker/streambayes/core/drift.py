"""Notices when the model starts to be wrong more often."""

from itertools import compress, count

# What river.drift.ADWIN wraps. That package takes over a second and 100 MB to import, for the sake of other detectors.
from river._river_rust.drift import AdaptiveWindowing

from streambayes.core.tally import Tests

_EPISODE = 2000  # a rise within this many tests of the one before is the same drift, still going on


class DriftWatch:
    def __init__(self) -> None:
        self._seen, self._rose_at = 0, -_EPISODE
        self._restart()

    def _restart(self) -> None:
        self._window = AdaptiveWindowing(delta=0.002, clock=32, max_buckets=5, min_window_length=5, grace_period=10)
        self._errors = self._tests = 0

    def drifts(self, tests: Tests) -> list[int]:
        """The indices of the tests at which the error rate was seen to rise. A fall is only the model learning."""
        found, are_wrong, start = [], tests.are_wrong.tolist(), 0
        remaining = iter(are_wrong)
        while (index := next(compress(count(start), map(self._window.update, remaining)), None)) is not None:
            self._add(are_wrong[start:index])
            if self._window.get_total() / self._window.get_width() > self._errors / self._tests:
                if self._seen + index - self._rose_at >= _EPISODE:
                    found.append(index)
                self._rose_at = self._seen + index
            self._restart()
            start = index + 1
        self._add(are_wrong[start:])
        self._seen += len(tests.labels)
        return found

    def _add(self, are_wrong: list[bool]) -> None:
        self._errors += sum(are_wrong)
        self._tests += len(are_wrong)
