"""A change as Redis gets it: in pieces, each small enough not to block the server."""

import secrets
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, islice
from operator import not_
from typing import Any, NamedTuple

import msgspec

from streambayes.core.snapshot import COUNTED, Snapshot, class_key, is_counted

_MOST_ENTRIES = 10_000
_text = lru_cache(4096)(str)  # of a count, which Lua would write as 1e+8

_Part = tuple[str, bool, list[str], list[str]]
"""A hash's key, whether its values are to be added, its names and values by turns, and the names to delete."""
_decode_parts = msgspec.msgpack.Decoder(list[_Part]).decode


class Header(msgspec.Struct):
    token: str
    keys: list[str]


class Piece(NamedTuple):
    token: str
    header: str
    body: bytes


def pieces_of(change: Snapshot) -> Iterator[Piece]:
    """Counts come first and offsets last, so whoever sees an offset can see all that it covers."""
    hashes = {"lessons": change.lessons} | change.hashes()
    hashes["classes"] = dict.fromkeys(change.counts, 0) | change.classes
    hashes["offsets"] = hashes.pop("offsets")
    parts: list[_Part] = []
    room = _MOST_ENTRIES
    for key, entries in hashes.items():
        names, values, left = iter(entries), iter(entries.values()), len(entries)
        are_added = key in COUNTED or (is_counted(key) and not change.has_totals)
        while left:
            size = min(left, room)
            parts.append(_part(key, list(islice(names, size)), list(islice(values, size)), are_added))
            left, room = left - size, room - size
            if not room:
                yield _piece(parts)
                parts, room = [], _MOST_ENTRIES
    if parts:
        yield _piece(parts)


def read_piece(body: bytes, totals: bytes, into: Snapshot) -> None:
    """Takes in an entry of the change stream, where the totals that a piece's increments led to come with it."""
    numbers = iter(msgspec.msgpack.decode(totals))
    for key, are_added, entries, deleted in _decode_parts(body):
        values = numbers if are_added else map(int, entries[1::2]) if is_counted(key) else entries[1::2]
        into.hash(key).update(zip(entries[::2], values, strict=False))
        into.hash(key).update(dict.fromkeys(deleted, 0 if is_counted(key) else ""))


def _part(key: str, names: list[str], values: list[Any], are_added: bool) -> _Part:
    deleted = []
    if not are_added and not all(values):
        deleted = list(compress(names, map(not_, values)))
        names, values = list(compress(names, values)), list(filter(None, values))
    entries = names + values
    entries[::2], entries[1::2] = names, map(_text, values) if is_counted(key) else values
    return key, are_added, entries, deleted


def _piece(parts: list[_Part]) -> Piece:
    keys = [key for key, *_ in parts]
    keys += [class_key(name) for key, _, entries, _ in parts if key == "classes" for name in entries[::2]]
    token = secrets.token_hex(8)
    header = msgspec.json.encode(Header(token, list(dict.fromkeys(keys)))).decode()
    return Piece(token, header, msgspec.msgpack.encode(parts))
