"""From a value, field or class as a user types it to the names that a model has for it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from heapq import nlargest
from itertools import islice
from operator import eq

import numpy as np
from msgspec.structs import replace

from streambayes.core import recollection
from streambayes.core.features import matches, rule_for
from streambayes.core.names import FIELD_PAIR, WORD_PAIR, bag_of, escape, field_of, unescape
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import stored_in
from streambayes.core.values import features_of, fold
from streambayes.core.vocabulary import Vocabulary, split
from streambayes.errors import StreambayesError
from streambayes.settings import resolve

_MOST_COMPARED = 5000  # difflib takes a minute over a million names
_EVENTS_AT_ONCE = 5000


@dataclass
class Selection:
    """Whole fields, and single values with every pair that they are part of. Names are escaped."""

    fields: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    parts: dict[str, set[str]] = field(default_factory=dict)  # the values behind `names`, by field

    def add(self, name: str) -> None:
        self.names.add(name)
        bag, _, value = name.partition("=")
        if FIELD_PAIR not in bag:
            self.parts.setdefault(field_of(bag), set()).add(value)

    def __contains__(self, name: str) -> bool:
        bag, _, value = name.partition("=")
        if FIELD_PAIR in bag:
            halves = zip(bag.split(FIELD_PAIR), value.split("#"), strict=False)
            return name in self.names or any(a in self.fields or x in self.parts.get(a, ()) for a, x in halves)
        path = bag.partition("#")[0]
        if path in self.fields or name in self.names:
            return True
        is_pair = path in self.parts and bag.endswith(WORD_PAIR)
        return is_pair and any(f"{path}={word}" in self.names for word in value.split(" "))

    def may_touch(self, path: str, prose: str) -> bool:
        """A quick look, before the slower splitting into words."""
        return any(part.partition(" ")[0] in prose for part in self.parts.get(path, ()))


class Index:
    """Every value that a model holds, counted or only remembered. A search that finds nothing raises an error."""

    def __init__(self, model: Snapshot) -> None:
        self._settings = replace(resolve({}, stored_in(model.meta)).fields, include=(), ignore=())
        self._names = set(_remembered_names(model)).union(*model.counts.values())
        self._names.update(name for text in model.reservoir.values() for name in text.split("\n")[1:])
        bags = set(map(bag_of, self._names))
        self._fields = {path for bag in bags for path in _fields_of(bag)}
        self._prose_fields = {field_of(bag) for bag in bags if bag.endswith(WORD_PAIR)}

    def select(self, fields: Sequence[str], values: Sequence[str]) -> Selection:
        """The values, in these fields if any are named. Without values, the fields themselves."""
        paths = {path for pattern in fields for path in self._fields_matching(pattern)}
        selection = Selection(fields=set() if values else paths)
        for typed in values:
            for name in self._names_for(typed, paths):
                selection.add(name)
        return selection

    def _fields_matching(self, pattern: str) -> set[str]:
        if found := {path for path in self._fields if matches(unescape(path), [pattern])}:
            return found
        raise _missing("field", pattern, map(unescape, self._fields))

    def _names_for(self, typed: str, paths: set[str]) -> list[str]:
        prefix, sign, rest = typed.partition("=")
        if "#" in prefix and typed in self._names and not paths:  # one rounding or pair, as Redis names it
            return [typed]
        value = typed
        if sign and not paths and any(matches(unescape(path), [prefix]) for path in self._fields):
            paths, value = self._fields_matching(prefix), rest
        if found := [name for path in paths or self._fields for name in self._spellings(path, value)]:
            return found
        near = (name for name in self._names if not paths or field_of(bag_of(name)) in paths)
        raise _missing("value", typed, near, escape(fold(value.partition("=")[2] or value)))

    def _spellings(self, path: str, value: str) -> Iterator[str]:
        """A field may hold one value as a category, as a number and inside prose."""
        rule = rule_for(unescape(path), self._settings)
        assert rule
        rule = rule._replace(name=path, missing=frozenset())
        for kind in dict.fromkeys([rule.kind, "category"]):
            lines = features_of(value, rule._replace(kind=kind)).encode(errors="replace").decode().split("\n")[:-1]
            if lines and lines[-1] in self._names:  # a number's last line is its most exact
                yield from lines
        if f"{path}={value}" in self._names:  # escaped already
            yield f"{path}={value}"
        if path in self._prose_fields:
            names = split(features_of(value, rule._replace(kind="text")).encode(errors="replace"))
            if len(names) > 1 and self._names.issuperset(names):  # the whole phrase, not just some of its words
                yield from names


def find_classes(model: Snapshot, typed: Iterable[str]) -> set[str]:
    """Letter case matters, as it does in labels."""
    known = {*model.classes, *model.counts}
    found = {escape(name.strip()) for name in typed}
    if not found <= known:
        known |= {escape(label) for text in model.remembered.values() if (label := recollection.parse(text).label)}
    for name in sorted(found - known):
        raise _missing("class", unescape(name), map(unescape, known))
    return found


def _fields_of(bag: str) -> list[str]:
    return field_of(bag).split(FIELD_PAIR)


def _remembered_names(model: Snapshot) -> Collection[str]:
    vocabulary, texts = Vocabulary(), iter(model.remembered.values())
    while features := [recollection.parse(text).features.encode() for text in islice(texts, _EVENTS_AT_ONCE)]:
        vocabulary.encode(features, np.ones(len(features), np.bool_))
    return vocabulary.names(np.arange(len(vocabulary))) if len(vocabulary) else []


def _missing(kind: str, typed: str, known: Iterable[str], value: str | None = None) -> StreambayesError:
    """Given a `value`, it is compared with the part of each name that follows the bag."""
    sought, names = typed.casefold() if value is None else value, dict[str, list[str]]()
    for name in known:
        names.setdefault(name.casefold() if value is None else name.partition("=")[2], []).append(name)
    likely = nlargest(_MOST_COMPARED, names, key=lambda text: sum(map(eq, text, sought)))
    near = [name for text in get_close_matches(sought, likely) for name in sorted(names[text])][:5]
    remedy = f"did you mean {' or '.join(map(repr, near))}?" if near else "`streambayes inspect` shows what it has"
    return StreambayesError(f"the model has no {kind} {typed!r}; {remedy}")
