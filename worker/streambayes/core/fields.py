"""The features of one field's values, cached."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse, repeat
from types import NoneType
from typing import Any

import numpy as np

from streambayes.core.values import Rule, Scalar, features_of, features_of_prose

_LONGEST_CACHED = 32  # longer strings seldom come twice
_NAME = "\0"


class Field:
    __slots__ = ("_flags", "_known", "_rule", "is_positional")

    def __init__(self, rule: Rule | None, is_positional: bool) -> None:
        self._rule, self.is_positional = rule, is_positional
        self._known: dict[Scalar, str] = {}
        self._flags: dict[Scalar, str] = {}  # as keys, False and True could not be told from 0 and 1

    @property
    def cached(self) -> int:
        return len(self._known)

    def features(self, value: Scalar) -> str:
        cache = self._flags if type(value) is bool else self._known
        if (features := cache.get(value)) is None:
            features = features_of(value, self._rule) if self._rule else ""
            if self._rule and _is_short(value):
                cache[value] = features
        return features

    def column(self, values: Sequence[Any], types: set[type]) -> list[str]:
        """The features of many values. Those seen before cost no Python code. With no boolean, `types` may be empty."""
        if self._rule is None:
            return [""] * len(values)
        if bool in types and not types <= {bool, NoneType}:
            return list(map(self.features, values))
        cache = self._flags if bool in types else self._known
        try:
            return list(map(cache.__getitem__, values))
        except KeyError:
            types = types or set(map(type, values))
        if types <= {str, NoneType}:
            strings = [value or "" for value in values] if NoneType in types else values
            if 2 * sum(map(len, strings)) > _LONGEST_CACHED * len(strings):
                return features_of_prose(strings, self._rule)
        if float in types and types <= {float, int, NoneType} and self._rule.is_plain:
            with suppress(OverflowError):
                unnamed = map(_unnamed_features, _snapped(values, self._rule), repeat(self._rule.digits[-1]))
                return list(map(str.replace, unnamed, repeat(_NAME), repeat(self._rule.name)))
        new = {value: features_of(value, self._rule) for value in set(filterfalse(cache.__contains__, values))}
        cache.update(item for item in new.items() if _is_short(item[0]))
        return list(map(cache.get, values, map(new.get, values)))  # type: ignore[arg-type]


def _is_short(value: Scalar) -> bool:
    return not isinstance(value, str) or len(value) <= _LONGEST_CACHED


@lru_cache(100_000)
def _unnamed_features(number: float | None, digits: int) -> str:
    """All fields share these, since each would soon fill a cache of its own."""
    return features_of(number, Rule(_NAME, "any", range(digits - 2, digits + 1), frozenset()))


def _snapped(numbers: Sequence[Any], rule: Rule) -> list[Any]:
    """Swaps measurements for stand-ins that round alike. Those are few, so their features can be cached.

    Every rounding changes only at multiples of half the finest digit. A number on or near one stays as it is.
    """
    with np.errstate(all="ignore"):
        reals = np.array(numbers, float)
        step = 10.0 ** (np.floor(np.log10(abs(reals))) - rule.digits[-1] + 1) / 2
        steps = reals / step
        is_safe = (abs(steps - steps.round()) > 1e-3) & (abs(steps) < 1e9) & (abs(reals) < 1e9) & (abs(reals) > 1e-99)
        stand_ins = (np.floor(steps) + 1 / math.pi) * step  # never a whole number, which could be a code
        is_safe &= (reals % 1 != 0) & (stand_ins % 1 != 0)
    chosen: list[Any] = (
        stand_ins if is_safe.all() else np.where(is_safe, stand_ins, np.array(numbers, object))
    ).tolist()
    return chosen
