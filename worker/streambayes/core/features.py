"""Walks events' fields, and gathers their features."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, combinations, islice, repeat
from types import NoneType
from typing import Any

from streambayes.core.columns import Columns
from streambayes.core.fields import Field
from streambayes.core.measurements import Measurements
from streambayes.core.names import FIELD_PAIR, LONGEST, escape, shorten
from streambayes.core.picking import pick
from streambayes.core.values import Rule, fold
from streambayes.errors import BadEvent
from streambayes.settings import Fields

log = logging.getLogger(__name__)

MOST_LEVELS = 32
MOST_FIELDS = 2000
MOST_PAIRED_FIELDS = 24

_DIGITS = 3
_NESTING = frozenset({dict, list})
_FEWEST_FOR_COLUMNS = 8
_MOST_CACHED_VALUES = 250_000
_MOST_CACHED_FIELDS = 20_000
_VALUES_BETWEEN_CHECKS = 50_000


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this field or an object around it."""
    return any(re.fullmatch(re.escape(each).replace(r"\*", ".*") + r"(\..*)?", path, re.DOTALL) for each in patterns)


def rule_for(path: str, settings: Fields) -> Rule | None:
    """None for a field that is left out."""
    if matches(path, settings.ignore) or (settings.include and not matches(path, settings.include)):
        return None
    kind: Any = next((kind for kind in ("category", "text", "number") if matches(path, getattr(settings, kind))), "any")
    digits = next((digits for pattern, digits in settings.digits.items() if matches(path, [pattern])), _DIGITS)
    return Rule(escape(shorten(path)), kind, digits, frozenset(map(fold, settings.missing)))


class Featurizer:
    def __init__(self, settings: Fields) -> None:
        self._settings = settings
        self._fields: dict[str, Field] = {}
        self._measurements = {digits: Measurements(digits) for digits in (_DIGITS, *settings.digits.values())}
        self._unchecked = 0
        lists = settings.include, settings.ignore, settings.text, settings.category, settings.number
        self._unmatched = set(chain(*lists, settings.positional, settings.digits))

    def features(self, event: dict[str, Any]) -> bytes:
        """Its fields go by name, so that their order in the event changes nothing."""
        items, known = sorted(event.items()), self._fields.get
        if len(items) > MOST_FIELDS or not _NESTING.isdisjoint(map(type, event.values())):
            features = self._walked(items, "", 1)
        else:  # what a walk gives, in half the time
            features = "".join([(known(key) or self._field(_path("", key))).features(value) for key, value in items])
            self._spend(len(items))
        return (features + _field_pairs(features) if self._settings.pairs else features).encode(errors="replace")

    def features_of_all(self, events: Sequence[dict[str, Any]]) -> list[bytes]:
        """The same as `features` of each decoded event, several times faster. Raises `BadEvent` if any would."""
        return self._finished(self._by_shape(events, "", 1), events.__getitem__)

    def features_of_columns(self, columns: Columns, count: int) -> list[bytes]:
        """As `features_of_all`."""
        found = [
            self._column(_path("", key), values, 1, key not in columns.odd) for key, values in columns.values.items()
        ]
        return self._finished(_joined(found) if found else [""] * count, columns.event)

    def _finished(self, found: Sequence[str], event_at: Callable[[int], dict[str, Any]]) -> list[bytes]:
        if max(map(len, found), default=0) > MOST_FIELDS:
            for index, features in enumerate(found):
                if features.count("\n") > MOST_FIELDS:
                    self.features(event_at(index))  # only a walk counts fields
        if self._settings.pairs:
            found = [features + _field_pairs(features) for features in found]
        return list(map(str.encode, found))

    def _by_shape(self, objects: Sequence[dict[str, Any]], prefix: str, level: int) -> Sequence[str]:
        shapes = list(map(tuple, objects))
        if shapes and shapes.count(shapes[0]) == len(shapes):
            return self._by_column(objects, prefix, level)
        groups = defaultdict(list)
        for index, shape in enumerate(shapes):
            groups[shape].append(index)
        found: dict[int, str] = {}
        for indices in groups.values():
            found.update(zip(indices, self._by_column([objects[at] for at in indices], prefix, level), strict=True))
        return pick(found, range(len(objects)))

    def _by_column(self, objects: Sequence[dict[str, Any]], prefix: str, level: int) -> Sequence[str]:
        """The objects have the same keys in the same order."""
        ordered: Callable[[Iterable[Any]], Iterable[Any]] = sorted if level == 1 else iter
        if len(objects) < _FEWEST_FOR_COLUMNS or not 0 < len(objects[0]) <= MOST_FIELDS:
            return [self._walked(ordered(each.items()), prefix, level) for each in objects]
        check_level(level)
        columns = ordered(zip(objects[0], zip(*map(dict.values, objects), strict=True), strict=True))
        return _joined([self._column(_path(prefix, key), values, level) for key, values in columns])

    def _column(self, path: str, values: Sequence[Any], level: int, is_simple: bool = False) -> Sequence[str]:
        types = set() if is_simple else set(map(type, values))
        if dict in types and types <= {dict, NoneType}:
            return self._by_shape([value or {} for value in values], path + ".", level + 1)
        if list in types and types <= {list, NoneType} and (found := self._lists(path, values, level + 1)):
            return found
        if dict in types or list in types:
            return [self._walked([(path, value)], "", level) for value in values]
        self._spend(len(values))
        return self._field(path).column(values, types)

    def _lists(self, path: str, values: Sequence[list[Any] | None], level: int) -> Sequence[str] | None:
        """None unless they are tags or vectors, as most are."""
        lists = [each or () for each in values]
        items, sizes = list(chain.from_iterable(lists)), list(map(len, lists))
        types = set(map(type, items))
        check_level(level)
        if types == {str} and not self._field(path).is_positional:
            lines = iter(self._column(path, items, level, is_simple=True))
            return list(map("".join, map(islice, repeat(lines), sizes)))
        if types <= {int, float, NoneType} and 0 < min(sizes) == max(sizes) <= MOST_FIELDS:
            columns = enumerate(zip(*lists, strict=True))
            return _joined([self._column(_path(path + ".", at), each, level, is_simple=True) for at, each in columns])
        return None

    def _walked(self, items: Iterable[tuple[Any, Any]], prefix: str, level: int) -> str:
        parts: list[str] = []
        self._walk(items, prefix, level, parts, set())
        self._spend(len(parts) + 1)
        return "".join(parts)

    def _walk(
        self, items: Iterable[tuple[Any, Any]], prefix: str, level: int, parts: list[str], paths: set[str]
    ) -> None:
        check_level(level)
        for key, value in items:
            path = _path(prefix, key)
            if type(value) is dict:
                self._walk(value.items(), path + ".", level + 1, parts, paths)
                continue
            field = self._fields.get(path) or self._field(path)
            if type(value) is not list:
                if features := field.features(value):
                    parts.append(features)
                    paths.add(path)
            elif field.is_positional or all(type(item) in (int, float) or item is None for item in value):
                self._walk(enumerate(value), path + ".", level + 1, parts, paths)
            else:
                self._walk(((path, item) for item in value), "", level + 1, parts, paths)
            if len(paths) > MOST_FIELDS:
                raise BadEvent(f"the event has over {MOST_FIELDS:,} fields; list those to leave out in fields.ignore")

    def _field(self, path: str) -> Field:
        if (field := self._fields.get(path)) is None:
            if len(self._fields) >= _MOST_CACHED_FIELDS:
                self._fields.clear()
            self._warn_of_near_names(path)
            rule, is_positional = rule_for(path, self._settings), matches(path, self._settings.positional)
            field = self._fields[path] = Field(rule, is_positional, self._measurements)
        return field

    def _warn_of_near_names(self, path: str) -> None:
        for pattern in [each for each in self._unmatched if matches(path.casefold(), [each.casefold()])]:
            self._unmatched.discard(pattern)
            if not matches(path, [pattern]):
                log.warning("%r in [fields] does not name the field %r: letter case counts", pattern, path)

    def _spend(self, values: int) -> None:
        """Keeps the caches bounded. The larger half goes, which is mostly fields of ids."""
        self._unchecked += values
        if self._unchecked > _VALUES_BETWEEN_CHECKS:
            self._unchecked = 0
            sizes = {path: field.cached for path, field in self._fields.items()}
            if sum(sizes.values()) > _MOST_CACHED_VALUES:
                for path in sorted(sizes, key=sizes.__getitem__)[-len(sizes) // 2 :]:
                    del self._fields[path]


def _joined(columns: list[Sequence[str]]) -> Sequence[str]:
    return columns[0] if len(columns) == 1 else list(map("".join, zip(*columns, strict=True)))


def _path(prefix: str, key: object) -> str:
    path = f"{prefix}{key}"
    return path if len(path) <= LONGEST else shorten(path)


def check_level(level: int) -> None:
    if level > MOST_LEVELS:
        raise BadEvent(f"the event is nested more than {MOST_LEVELS} levels deep")


def _field_pairs(features: str) -> str:
    """Pairs each field's first value, which for a number is its coarsest rounding."""
    firsts: dict[str, str] = {}
    for line in features.split("\n")[:-1]:
        if not line.startswith("\t"):
            bag, _, value = line.partition("=")
            firsts.setdefault(bag.partition("#")[0], value)
    fields = sorted(firsts.items())[:MOST_PAIRED_FIELDS]
    return "".join([f"{a}{FIELD_PAIR}{b}={x}#{y}\n" for (a, x), (b, y) in combinations(fields, 2)])
