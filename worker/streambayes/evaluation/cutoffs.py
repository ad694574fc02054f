"""What other values of `min_confidence` and `thresholds` would give. Neither changes what is learned."""

from collections import defaultdict

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.judging import REASONS
from streambayes.core.quality import ClassQuality, share
from streambayes.core.tables import SHOWN_CLASSES
from streambayes.core.tally import Tests
from streambayes.evaluation.report import Cutoff

_CONFIDENCES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_ROUNDING = 1e-9  # the model lets a probability pass that falls short by this much


def has_opinion(verdicts: Array) -> Array:
    """Whether the model named a class, or would have but for `min_confidence`."""
    return np.isin(verdicts["reason"], [REASONS.index(None), REASONS.index("low_confidence")])


class Cutoffs:
    def __init__(self, min_confidence: float) -> None:
        self._min_confidence = min_confidence
        self._tested = self._confident = 0
        self._answers = np.zeros((len(_CONFIDENCES), 2), np.int64)  # given and right, at each min_confidence
        # By class, at each threshold: named, named rightly, and named where there would have been no answer.
        self._named: defaultdict[str, Array] = defaultdict(lambda: np.zeros((len(_THRESHOLDS), 3), np.int64))

    def add(self, tests: Tests, classes: list[str]) -> None:
        self._tested += len(tests.labels)
        rows = np.flatnonzero(has_opinion(tests.verdicts))
        ranked, chances = tests.verdicts["ranked"][rows], tests.verdicts["probabilities"][rows] + _ROUNDING
        is_right = ranked == tests.labels[rows, None]
        passes = chances[:, :1] >= _CONFIDENCES
        self._answers += np.stack([passes.sum(axis=0), passes[is_right[:, 0]].sum(axis=0)], axis=1)

        is_confident = chances[:, 0] >= self._min_confidence
        self._confident += int(is_confident.sum())
        chances[is_confident, 0] = 1  # the likeliest class is named whatever its threshold
        row, place = np.nonzero(chances >= _THRESHOLDS[0])
        highest_passed = np.searchsorted(_THRESHOLDS, chances[row, place], side="right") - 1
        cells, size = ranked[row, place] * len(_THRESHOLDS) + highest_passed, len(classes) * len(_THRESHOLDS)
        sums = [
            np.bincount(each, minlength=size)
            for each in (cells, cells[is_right[row, place]], cells[~is_confident[row]])
        ]
        by_class = np.stack(sums, axis=1).reshape(len(classes), len(_THRESHOLDS), 3)
        for name, counts in zip(classes, by_class[:, ::-1].cumsum(axis=1)[:, ::-1], strict=True):
            self._named[name] += counts

    def of_min_confidence(self) -> list[Cutoff]:
        """With no thresholds."""
        return [
            Cutoff(value, share(right, given), share(right, self._tested), share(given, self._tested))
            for value, (given, right) in zip(_CONFIDENCES, self._answers.tolist(), strict=True)
        ]

    def of_threshold(self, of_class: ClassQuality) -> list[Cutoff]:
        """If it were the only one. A class that is past a half wins anyway, unless `min_confidence` stops it."""
        lowest = 1 / SHOWN_CLASSES if len(self._named) > SHOWN_CLASSES else 0  # a verdict may omit a class below it
        return [
            Cutoff(
                value, share(right, named), share(right, of_class.support), share(self._confident + more, self._tested)
            )
            for value, (named, right, more) in zip(_THRESHOLDS, self._named[of_class.name].tolist(), strict=True)
            if lowest <= value <= max(0.5, self._min_confidence)
        ]
