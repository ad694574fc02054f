"""Walks an event's fields and applies the `[fields]` settings."""

import re
from collections.abc import Iterable
from itertools import combinations
from operator import getitem
from typing import Any

from streambayes.core.names import FIELD_PAIR, escape, shorten
from streambayes.core.values import Rule, Scalar, features_of, fold
from streambayes.errors import BadEvent
from streambayes.settings import Fields

MOST_LEVELS = 32
MOST_FIELDS = 2000
MOST_PAIRED_FIELDS = 24

_CACHE_ENTRIES = 200_000
_LONGEST_CACHED = 32  # longer strings seldom come twice
_TOO_MANY_FIELDS = f"the event has more than {MOST_FIELDS:,} fields; list the ones to leave out in fields.ignore"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this field or an object around it."""
    return any(re.fullmatch(re.escape(each).replace(r"\*", ".*") + r"(\..*)?", path, re.DOTALL) for each in patterns)


def rule_for(path: str, settings: Fields) -> Rule | None:
    """None for a field that is left out."""
    if matches(path, settings.ignore) or (settings.include and not matches(path, settings.include)):
        return None
    kind: Any = next((kind for kind in ("category", "text", "number") if matches(path, getattr(settings, kind))), "any")
    digits = next((digits for pattern, digits in settings.digits.items() if matches(path, [pattern])), 3)
    return Rule(escape(shorten(path)), kind, range(digits - 2, digits + 1), frozenset(map(fold, settings.missing)))


class _Field(dict[Scalar, bytes]):
    """One field's features by raw value. Being a dict, it answers a value seen before without running any Python."""

    __slots__ = ("_bits", "_owner", "is_positional", "rule")

    def __init__(self, owner: "Featurizer", path: str) -> None:
        self._owner = owner
        self._bits: dict[str, bytes] = {}
        self.rule = rule_for(path, owner.settings)
        self.is_positional = matches(path, owner.settings.positional)

    def __missing__(self, value: Scalar) -> bytes:
        if self.rule is None:
            return b""
        if type(value) is str:
            if len(value) > _LONGEST_CACHED:
                return features_of(value, self.rule).encode(errors="replace")
        elif value == 0 or value == 1:  # as keys, these could not be told from False and True
            if (known := self._bits.get(key := repr(value))) is None:
                known = self._bits[key] = features_of(value, self.rule).encode()
            return known
        self._owner.spend(1)
        features = self[value] = features_of(value, self.rule).encode(errors="replace")
        return features


class Featurizer(dict[str, _Field]):
    """Turns events into features. It holds a bounded cache of the fields it has met, by path."""

    def __init__(self, settings: Fields) -> None:
        self.settings = settings
        self._spent = 0
        self._expects_flat = True

    def __missing__(self, path: str) -> _Field:
        self.spend(5 + len(path) // 100)
        field = self[path] = _Field(self, path)
        return field

    def spend(self, entries: int) -> None:
        self._spent += entries
        if self._spent > _CACHE_ENTRIES:
            self._spent = 0
            self.clear()

    def features(self, event: dict[str, Any]) -> bytes:
        parts = None
        if self._expects_flat and len(event) <= MOST_FIELDS:
            try:
                parts = [*map(getitem, map(self.__getitem__, event), event.values())]
            except TypeError:  # an object or a list, which cannot be a key
                self._expects_flat = False
        if parts is None:
            parts = []
            self._walk(event.items(), "", 1, parts, set())
        if self.settings.pairs:
            parts.append(_field_pairs(parts))
        return b"".join(parts)

    def _walk(
        self, items: Iterable[tuple[Any, Any]], prefix: str, level: int, parts: list[bytes], paths: set[str]
    ) -> None:
        check_level(level)
        for key, value in items:
            path = f"{prefix}{key}"
            if type(value) is dict:
                self._walk(value.items(), shorten(path) + ".", level + 1, parts, paths)
            elif type(value) is list:
                if self[path].is_positional or all(type(item) in (int, float) or item is None for item in value):
                    self._walk(enumerate(value), shorten(path) + ".", level + 1, parts, paths)
                else:
                    self._walk(((path, item) for item in value), "", level + 1, parts, paths)
            elif features := self[path][value]:
                parts.append(features)
                paths.add(path)
                if len(paths) > MOST_FIELDS:
                    raise BadEvent(_TOO_MANY_FIELDS)


def check_level(level: int) -> None:
    if level > MOST_LEVELS:
        raise BadEvent(f"the event is nested more than {MOST_LEVELS} levels deep")


def _field_pairs(parts: list[bytes]) -> bytes:
    """Pairs each field's first line, which for a number is its coarsest rounding."""
    firsts: dict[bytes, bytes] = {}
    for part in parts:
        if part and not part.startswith(b"\t"):
            bag, _, value = part[: part.index(b"\n")].partition(b"=")
            firsts.setdefault(bag.partition(b"#")[0], value)
    line = b"%s" + FIELD_PAIR.encode() + b"%s=%s#%s\n"
    fields = sorted(firsts.items())[:MOST_PAIRED_FIELDS]
    return b"".join([line % (a, b, x, y) for (a, x), (b, y) in combinations(fields, 2)])
