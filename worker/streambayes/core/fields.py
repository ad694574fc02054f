"""The features of one field's values, cached."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from types import NoneType
from typing import Any

from streambayes.core.measurements import Measurements
from streambayes.core.picking import pick
from streambayes.core.values import Rule, Scalar, features_of, features_of_prose

_LONGEST_CACHED = 32  # longer strings seldom come twice
_MANY = 20
_MOST_CACHED_NUMBERS = 4000  # of a field whose numbers are still nearly all new


class Field:
    __slots__ = ("_flags", "_known", "_measurements", "_never_repeats", "_rule", "is_positional")

    def __init__(self, rule: Rule | None, is_positional: bool, measurements: Mapping[int, Measurements]) -> None:
        self._rule, self.is_positional, self._measurements = rule, is_positional, measurements
        self._known: dict[Scalar, str] = {}
        self._flags: dict[Scalar, str] = {}  # as keys, False and True could not be told from 0 and 1
        self._never_repeats = False  # its numbers, which are then not worth caching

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

    def column(self, values: Sequence[Any], types: set[type]) -> Sequence[str]:
        """The features of many values. Those seen before cost no Python code. With no boolean, `types` may be empty."""
        if self._rule is None:
            return [""] * len(values)
        if bool in types and not types <= {bool, NoneType}:
            return list(map(self.features, values))
        cache = self._flags if bool in types else self._known
        try:
            return pick(cache, values)
        except KeyError:
            types = types or set(map(type, values))
        if types <= {str, NoneType}:
            strings = [value or "" for value in values] if NoneType in types else values
            if 2 * sum(map(len, strings)) > _LONGEST_CACHED * len(strings):
                return features_of_prose(strings, self._rule)
        are_numbers = types <= {float, int, NoneType} and self._rule.is_plain
        unknown = values if are_numbers and self._never_repeats else list(set(filterfalse(cache.__contains__, values)))
        if are_numbers and len(unknown) >= _MANY:
            measurements = self._measurements[self._rule.digits]
            with suppress(OverflowError):
                self._never_repeats = len(cache) > _MOST_CACHED_NUMBERS and len(unknown) > 0.9 * len(values)
                if self._never_repeats:
                    return measurements.features(values, self._rule)
                cache.update(zip(unknown, measurements.features(unknown, self._rule), strict=True))
                return pick(cache, values)
        new = {value: features_of(value, self._rule) for value in unknown}
        cache.update(item for item in new.items() if _is_short(item[0]))
        return list(map(cache.get, values, map(new.get, values)))  # type: ignore[arg-type]


def _is_short(value: Scalar) -> bool:
    return not isinstance(value, str) or len(value) <= _LONGEST_CACHED
