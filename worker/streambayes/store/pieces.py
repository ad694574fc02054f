"""A change as Redis gets it: in pieces, each small enough not to block the server."""

import secrets
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from streambayes.core.snapshot import Snapshot, class_key, is_counted

_MOST_ENTRIES = 10_000

_Part = tuple[str, bool, list[str], list[str]]
"""A hash's key, whether it holds counts, its names and values by turns, and the names to delete."""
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
        items, left = iter(entries.items()), len(entries)
        while left:
            size = min(left, room)
            parts.append(_part(key, list(chain.from_iterable(islice(items, size)))))
            left, room = left - size, room - size
            if not room:
                yield _piece(parts)
                parts, room = [], _MOST_ENTRIES
    if parts:
        yield _piece(parts)


def read_piece(body: bytes, totals: bytes, into: Snapshot) -> None:
    """Takes in an entry of the change stream, where the totals that a piece's increments led to come with it."""
    numbers = iter(msgspec.msgpack.decode(totals))
    for key, holds_counts, entries, deleted in _decode_parts(body):
        into.hash(key).update(zip(entries[::2], numbers if holds_counts else entries[1::2], strict=False))
        into.hash(key).update(dict.fromkeys(deleted, ""))


def _part(key: str, entries: list[Any]) -> _Part:
    values = entries[1::2]
    if is_counted(key):
        entries[1::2] = map(str, values)  # Lua would write a large number as 1e+8
    elif not all(values):
        pairs = list(zip(entries[::2], values, strict=True))
        return (
            key,
            False,
            [each for pair in pairs if pair[1] for each in pair],
            [name for name, text in pairs if not text],
        )
    return key, is_counted(key), entries, []


def _piece(parts: list[_Part]) -> Piece:
    keys = [key for key, *_ in parts]
    keys += [class_key(name) for key, _, entries, _ in parts if key == "classes" for name in entries[::2]]
    token = secrets.token_hex(8)
    header = msgspec.json.encode(Header(token, list(dict.fromkeys(keys)))).decode()
    return Piece(token, header, msgspec.msgpack.encode(parts))
