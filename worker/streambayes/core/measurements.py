"""The features of many numbers that seldom repeat. Their roundings do repeat, and in all fields alike."""

from collections.abc import Sequence
from itertools import repeat
from operator import add
from typing import Any

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.values import SMALLEST_CODE, UNNAMED, Rule, code_of, roundings_to


def features_of_numbers(numbers: Sequence[Any], rule: Rule) -> list[str]:
    """The same as `features_of` each number or None, by a plain rule. Raises `OverflowError` for a vast one."""
    with np.errstate(all="ignore"):
        reals = np.array(numbers, float)
        unnamed = map(roundings_to(rule.digits).__getitem__, _stand_ins(reals, rule.digits).tolist())
        has_codes = ((reals >= SMALLEST_CODE) & (reals % 1 == 0)).any()
    lines = map(str.replace, unnamed, repeat(UNNAMED), repeat(rule.name))
    return list(map(add, lines, [code_of(each or 0, rule.name) for each in numbers]) if has_codes else lines)


def _stand_ins(reals: Array, digits: int) -> Array:
    """Every rounding changes only at multiples of half the finest digit. A number on or near one stands for itself."""
    step = 10.0 ** (np.floor(np.log10(abs(reals))) - digits + 1) / 2
    steps = reals / step
    is_safe = (abs(steps - steps.round()) > 1e-3) & (abs(steps) < 1e9) & (abs(reals) < 1e99) & (abs(reals) > 1e-99)
    return np.where(is_safe, (np.floor(steps) + 0.5) * step, np.where(np.isnan(reals), np.inf, reals))
