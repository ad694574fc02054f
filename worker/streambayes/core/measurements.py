"""The features of many numbers that seldom repeat. Their roundings do repeat, and in all fields alike."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from operator import add
from typing import Any

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.values import SMALLEST_CODE, Rule, code_of, roundings_of

_NAME = "\0"


def features_of_numbers(numbers: Sequence[Any], rule: Rule) -> list[str]:
    """The same as `features_of` each number or None, by a plain rule. Raises `OverflowError` for a vast one."""
    with np.errstate(all="ignore"):
        reals = np.array(numbers, float)
        unnamed = map(_roundings, _stand_ins(reals, rule.digits[-1]).tolist(), repeat(rule.digits[-1]))
        has_codes = ((reals >= SMALLEST_CODE) & (reals % 1 == 0)).any()
    lines = map(str.replace, unnamed, repeat(_NAME), repeat(rule.name))
    return list(map(add, lines, [code_of(each or 0, rule.name) for each in numbers]) if has_codes else lines)


@lru_cache(100_000)
def _roundings(number: float, digits: int) -> str:
    return roundings_of(number, _NAME, range(digits - 2, digits + 1))


def _stand_ins(reals: Array, digits: int) -> Array:
    """Every rounding changes only at multiples of half the finest digit. A number on or near one stands for itself."""
    step = 10.0 ** (np.floor(np.log10(abs(reals))) - digits + 1) / 2
    steps = reals / step
    is_safe = (abs(steps - steps.round()) > 1e-3) & (abs(steps) < 1e9) & (abs(reals) < 1e99) & (abs(reals) > 1e-99)
    return np.where(is_safe, (np.floor(steps) + 0.5) * step, np.where(np.isnan(reals), np.inf, reals))
