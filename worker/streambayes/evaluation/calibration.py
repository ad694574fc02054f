"""Whether a confidence of 0.9 means 0.9: the expected calibration error, over ten equal bins."""

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.quality import share
from streambayes.core.tally import Tests
from streambayes.evaluation.cutoffs import has_opinion
from streambayes.evaluation.report import Stretch

_BINS = 10
_BLOCKS = 1024
_TESTS, _CORRECT, _OPINIONS, _EXCESS = range(4)


class Calibration:
    """Keeps its sums in blocks that grow with the stream, since where the second half starts shows only at the end."""

    def __init__(self) -> None:
        self._sums = np.zeros((4, _BLOCKS, _BINS))
        self._tested, self._block_size = 0, 1

    def add(self, tests: Tests) -> None:
        first, self._tested = self._tested, self._tested + len(tests.labels)
        while self._tested > _BLOCKS * self._block_size:
            joined = self._sums[:, 0::2] + self._sums[:, 1::2]
            self._sums = np.concatenate([joined, np.zeros_like(joined)], axis=1)
            self._block_size *= 2
        confidence, is_opinion = tests.verdicts["probabilities"][:, 0], has_opinion(tests.verdicts)
        excess = is_opinion * (confidence - (tests.verdicts["ranked"][:, 0] == tests.labels))
        bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
        cells = np.arange(first, self._tested) // self._block_size * _BINS + bins
        for sums, weights in zip(self._sums, (None, ~tests.are_wrong, is_opinion, excess), strict=True):
            sums += np.bincount(cells, weights, _BLOCKS * _BINS).reshape(_BLOCKS, _BINS)

    def whole(self) -> Stretch:
        return _stretch(self._sums)

    def second_half(self) -> Stretch:
        return _stretch(self._sums[:, self._tested // 2 // self._block_size :])


def _stretch(blocks: Array) -> Stretch:
    by_bin = blocks.sum(axis=1)
    totals = np.abs(by_bin).sum(axis=1).tolist()
    return Stretch(
        int(totals[_TESTS]), share(totals[_CORRECT], totals[_TESTS]), share(totals[_EXCESS], totals[_OPINIONS])
    )
