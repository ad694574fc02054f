"""JSON objects straight to columns. Most streams keep to the same few keys, and then need no dict for each event."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from streambayes.core.decoding import LARGEST_EVENT, Document, Value

_MOST_KEYS = 500
_FEWEST_EVENTS = 8  # to tell a stream's keys by
_SIMPLE = str | int | float | None


class Columns(NamedTuple):
    values: dict[str, Sequence[Any]]  # by key; None where an event lacks it
    odd: frozenset[str]  # the keys that may hold more than strings, numbers and None

    def event(self, index: int) -> dict[str, Any]:
        return {key: column[index] for key, column in self.values.items()}


class ColumnDecoder:
    def __init__(self) -> None:
        self._keys: list[str] = []
        self._odd: frozenset[str] = frozenset()
        self._decode: Callable[[Any], msgspec.Struct] | None = None

    def decode(self, values: Sequence[Value]) -> Columns | None:
        """None unless every value is an object like those that `expect` was shown."""
        usual: Sequence[Any] = values
        try:
            if not self._decode or not values or max(map(len, usual)) > LARGEST_EVENT:
                return None
            columns = zip(*map(msgspec.structs.astuple, map(self._decode, usual)), strict=True)
        except (TypeError, ValueError, RecursionError):
            return None
        return Columns(dict(sorted(zip(self._keys, columns, strict=True))), self._odd)

    def expect(self, documents: Sequence[Document]) -> None:
        """Takes on the keys of these too, or else of these alone, as long as most of a row would be filled."""
        objects = [each for each in documents if type(each) is dict]
        if len(objects) < _FEWEST_EVENTS:
            return
        theirs = dict.fromkeys(chain.from_iterable(objects))  # in their own order, msgspec finds keys soonest
        most = min(3 * sum(map(len, objects)) // len(objects), _MOST_KEYS)
        keys = list(together if len(together := dict.fromkeys(self._keys) | theirs) <= most else theirs)
        if not 0 < len(keys) <= most:
            self._keys, self._decode = [], None
            return
        odd = self._odd.intersection(keys).union(
            key for each in objects for key, value in each.items() if type(value) in (bool, dict, list)
        )
        if (keys, odd) != (self._keys, self._odd):
            self._keys, self._odd, self._decode = keys, odd, _decoder(keys, odd)


def _decoder(keys: list[str], odd: frozenset[str]) -> Callable[[Any], msgspec.Struct] | None:
    fields: Any = [
        (f"key{number}", Any if key in odd else _SIMPLE, msgspec.field(default=None, name=key))
        for number, key in enumerate(keys)
    ]
    try:
        return msgspec.json.Decoder(msgspec.defstruct("Row", fields, gc=False, forbid_unknown_fields=True)).decode
    except ValueError:  # msgspec takes no name that JSON has to escape
        return None
