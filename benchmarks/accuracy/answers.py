"""The measures, which are the same for every contestant."""

from typing import NamedTuple

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.tally import LEAST_PROBABILITY

_BINS = 10


class Answers(NamedTuple):
    """What a model said of each event before it learned the label."""

    are_right: Array  # no answer is a wrong answer
    confidences: Array
    truths: Array  # the probability given to the label; negative for a class's first event

    @property
    def accuracy(self) -> float:
        return 100 * float(self.are_right.mean())

    @property
    def log_loss(self) -> float:
        return -float(np.log(self.truths[self.truths >= 0].clip(LEAST_PROBABILITY)).mean())

    @property
    def calibration_error(self) -> float:
        """Of the second half."""
        half = len(self.are_right) // 2
        confidences = self.confidences[half:]
        bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, confidences - self.are_right[half:])).sum()) / len(bins)
