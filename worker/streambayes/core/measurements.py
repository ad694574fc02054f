"""The features of many numbers that seldom repeat. Their roundings do repeat, and in all fields alike."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import add
from typing import Any

import numpy as np

from streambayes.core import nametable
from streambayes.core.jit import PADDING, Array, enlarged, inline, kernel
from streambayes.core.nametable import FULL, NameTable, copy, find
from streambayes.core.values import MOST_CACHED_ROUNDINGS, SMALLEST_CODE, UNNAMED, Rule, code_of, roundings_to
from streambayes.core.vocabulary import line_end

_END = "\t"  # of a number's features; no escaped name has one
_POWERS = 10.0 ** np.arange(-150, 150)


class Measurements:
    """Keeps the roundings where a kernel can reach them. One serves all the fields with as many digits."""

    def __init__(self, digits: int) -> None:
        self._digits = digits
        self._start_afresh()

    def features(self, numbers: Sequence[Any], rule: Rule) -> list[str]:
        """The same as `features_of` each number or None, by a plain rule. Raises `OverflowError` for a vast one."""
        reals = np.array([*numbers, 0], float)  # the last is padding
        has_codes = _to_stand_ins(reals, self._digits)
        found, name = self._look_up(reals), np.frombuffer(rule.name.encode() + PADDING, np.uint8)
        text = np.empty(len(numbers) * (self._longest + 3 * len(name)), np.uint8)
        size = _spell(self._text, self._starts, found, name, text)
        lines = str(text[:size].data, "utf-8").split(_END)[:-1]
        return list(map(add, lines, [code_of(each or 0, rule.name) for each in numbers])) if has_codes else lines

    def _start_afresh(self) -> None:
        self._stand_ins = nametable.new_table()  # each is named by its eight bytes
        self._text, self._starts, self._longest = np.zeros(0, np.uint8), np.zeros(1, np.int64), 0

    def _look_up(self, stand_ins: Array) -> Array:
        if nametable.size(self._stand_ins) > MOST_CACHED_ROUNDINGS:
            self._start_afresh()
        known, found = nametable.size(self._stand_ins), np.empty(len(stand_ins) - 1, np.int64)
        while not _find_each(self._stand_ins, stand_ins.view(np.uint8), found):
            self._stand_ins = nametable.roomier(self._stand_ins, stand_ins.itemsize)
        if nametable.size(self._stand_ins) > known:
            is_new = found >= known
            self._add(known, dict(zip(found[is_new].tolist(), stand_ins[:-1][is_new].tolist(), strict=True)).values())
        return found

    def _add(self, known: int, stand_ins: Iterable[float]) -> None:
        texts = [(roundings_to(self._digits)[each] + _END).encode() for each in stand_ins]
        starts = list(accumulate(map(len, texts), initial=self._starts[known]))
        self._text = enlarged(self._text, starts[-1] + len(PADDING))
        self._starts = enlarged(self._starts, known + len(starts))
        self._text[starts[0] : starts[-1]] = np.frombuffer(b"".join(texts), np.uint8)
        self._starts[known : known + len(starts)] = starts
        self._longest = max(self._longest, *map(len, texts))


@kernel
def _to_stand_ins(reals: Array, digits: int) -> bool:
    """Returns whether any number may be a code."""
    has_codes = False
    for index, real in enumerate(reals):
        has_codes |= real >= SMALLEST_CODE and np.floor(real) == real
        reals[index] = _stand_in(real, digits)
    return has_codes


@inline
def _stand_in(real: float, digits: int) -> float:
    """Every rounding changes only at multiples of half the finest digit. A number on or near one stands for itself."""
    if not 1e-99 < abs(real) < 1e99:
        return math.inf if math.isnan(real) else real
    step = _POWERS[math.floor(math.log10(abs(real))) - digits + 1 + len(_POWERS) // 2] / 2
    steps = real / step
    return float((np.floor(steps) + 0.5) * step) if abs(steps - np.rint(steps)) > 1e-3 and abs(steps) < 1e9 else real


@kernel
def _find_each(table: NameTable, stand_ins: Array, found: Array) -> bool:
    for index in range(len(found)):
        found[index] = find(table, stand_ins, 8 * index, 8 * index + 8, True)
        if found[index] == FULL:
            return False
    return True


@kernel
def _spell(roundings: Array, starts: Array, found: Array, name: Array, text: Array) -> int:
    """Writes the roundings out with the field's name. Returns their size."""
    size = 0
    for number in found:
        at, end = starts[number], starts[number + 1] - 1
        while at < end:
            after = line_end(roundings, at) + 1
            size = copy(roundings, at + len(UNNAMED), after, text, copy(name, 0, len(name) - len(PADDING), text, size))
            at = after
        size = copy(roundings, end, end + 1, text, size)
    return size
