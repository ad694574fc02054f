"""Turns features into the numbers of their values, splitting prose into words and word pairs on the way."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import category

import numpy as np

from streambayes.core import nametable
from streambayes.core.jit import PADDING, Array, eight_bytes, inline, kernel, routine
from streambayes.core.names import LONGEST, WORD_PAIR
from streambayes.core.nametable import FULL, NEWLINE, NameTable, copy, find, find_all
from streambayes.core.values import UNSPACED_SCRIPTS

_BETWEEN_WORDS, _IN_WORD, _OWN_WORD = range(3)
_TAB, _SPACE, _EQUALS = b"\t ="
_PAIR = np.frombuffer(f"{WORD_PAIR}=".encode() + PADDING, np.uint8)
_LONGEST_NAME = 32 * LONGEST  # bytes; more than an import lets in
_QUEUED = 40
NAMES_AT_ONCE = 50_000
_EVERY_BYTE = 0x0101010101010101


class Queue(NamedTuple):
    """The names of words and pairs, spelled out and waiting to be looked up together."""

    names: Array
    bounds: Array
    found: Array


class Encoding(NamedTuple):
    """Features on their way to being numbers."""

    text: Array  # an empty line ends each event
    roles: Array
    values: Array
    bounds: Array  # between the events' values


def encoding_of(features: Sequence[bytes]) -> Encoding:
    text = b"\n".join([*features, PADDING])
    values, bounds = np.empty(len(text), np.uint32), np.zeros(len(features) + 1, np.int64)
    return Encoding(np.frombuffer(text, np.uint8), _roles(text.isascii()), values, bounds)


class Vocabulary:
    def __init__(self) -> None:
        self.table = nametable.new_table()
        self.bags = nametable.new_table()
        self.queue = Queue(np.empty((_QUEUED + 2) * _LONGEST_NAME, np.uint8), *np.zeros((2, _QUEUED + 3), np.int64))

    def __len__(self) -> int:
        return nametable.size(self.table)

    def encode(self, features: Sequence[bytes], adds: Array) -> tuple[Array, Array]:
        """The values of all the events, and the bounds between events. Only those marked in `adds` add new values."""
        encoding = encoding_of(features)
        done, at = encode_from(self.table, self.queue, encoding, adds, 0, 0)
        while done < len(features):
            self.grow()
            done, at = encode_from(self.table, self.queue, encoding, adds, done, at)
        return encoding.values, encoding.bounds

    def grow(self) -> None:
        self.table = nametable.roomier(self.table, _LONGEST_NAME)

    def add(self, names: Sequence[str]) -> Array:
        values = [np.empty(0, np.uint32)]
        for start in range(0, len(names), NAMES_AT_ONCE):
            lines = "\n".join(names[start : start + NAMES_AT_ONCE]) + "\n"
            found, bounds = self.encode([lines.encode()], np.ones(1, np.bool_))
            values.append(found[: bounds[1]].copy())
        return np.concatenate(values)

    def names(self, values: Array) -> list[str]:
        return nametable.names_of(self.table, values)

    def bags_from(self, first: int) -> Array:
        """The bag of each value from this one on. Bags too are numbered in the order they come."""
        found = np.empty(len(self) - first, np.int64)
        while not _find_bags(self.table, first, self.bags, found):
            self.bags = nametable.roomier(self.bags, _LONGEST_NAME)
        return found

    def bag_names_from(self, first: int) -> list[str]:
        count = nametable.size(self.bags)
        return nametable.names_of(self.bags, np.arange(first, count)) if first < count else []


def split(features: bytes) -> list[str]:
    """The names of all of an event's values, with repeats."""
    vocabulary = Vocabulary()
    values, bounds = vocabulary.encode([features], np.ones(1, np.bool_))
    return vocabulary.names(values[: bounds[1]])


@cache
def _roles(only_ascii: bool) -> Array:
    """Each code point's part in a word. The full table takes a moment, which ASCII text need not wait for."""
    roles = np.zeros(128 if only_ascii else 0x110000, np.uint8)
    in_use = range(128) if only_ascii else [*range(0x33480), *range(0xE0100, 0xE01F0)]
    roles[[point for point in in_use if category(chr(point))[0] in "LNM"]] = _IN_WORD
    roles[ord("_")] = _IN_WORD
    for low, high in UNSPACED_SCRIPTS:
        roles[low : high + 1] *= _OWN_WORD
    return roles


@kernel
def encode_from(table: NameTable, queue: Queue, encoding: Encoding, adds: Array, done: int, at: int) -> tuple[int, int]:
    """Goes on from event `done`, at `text[at]`. Returns how far it came before the table was full."""
    text, roles, values, bounds = encoding
    for event in range(done, len(bounds) - 1):
        start, count = at, bounds[event]
        while text[start] != NEWLINE:
            end = line_end(text, start)
            if text[start] == _TAB:
                count = _add_words(table, text, start + 1, end, adds[event], roles, queue, values, count)
            else:
                count = _append(values, count, find(table, text, start, end, adds[event]))
            if count == FULL:
                return event, at
            start = end + 1
        bounds[event + 1] = count
        at = start + 1
    return len(bounds) - 1, at


@routine
def _add_words(
    table: NameTable,
    text: Array,
    start: int,
    end: int,
    add: bool,
    roles: Array,
    queue: Queue,
    values: Array,
    count: int,
) -> int:
    equals, names = _equals_sign(text, start), queue.names
    at, queued, previous, previous_end = equals + 1, 0, 0, 0
    while at < end:
        role, after = _character(text, at, roles)
        if role != _BETWEEN_WORDS:
            last = after
            while role == _IN_WORD:
                role, following = _character(text, after, roles)
                if role == _IN_WORD:
                    after = following
                    last = after if after - at <= LONGEST else last
            to = copy(text, at, last, names, copy(text, start, equals + 1, names, queue.bounds[queued]))
            queued += 1
            queue.bounds[queued] = to
            if previous:
                to = copy(_PAIR, 0, len(_PAIR) - 8, names, copy(text, start, equals, names, to))
                to = copy(text, previous, previous_end, names, to)
                names[to] = _SPACE
                queued += 1
                queue.bounds[queued] = copy(text, at, last, names, to + 1)
            previous, previous_end = at, last
        at = after
        if queued >= _QUEUED or at >= end:
            find_all(table, names, queue.bounds[: queued + 1], add, queue.found)
            for value in queue.found[:queued]:
                count = _append(values, count, value)
                if count == FULL:
                    return FULL
            queued = 0
    return count


@inline
def _append(values: Array, count: int, value: int) -> int:
    if value < 0:
        return FULL if value == FULL else count
    values[count] = value
    return count + 1


@inline
def _character(text: Array, at: int, roles: Array) -> tuple[int, int]:
    """The role of the UTF-8 character at `at`, and where it ends."""
    lead = text[np.uint64(at)]
    if lead < 0x80:
        return roles[lead], at + 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = np.int64(lead) & (0xFF >> (width + 1))
    for offset in range(1, width):
        point = point << 6 | np.int64(text[at + offset]) & 0x3F
    return roles[point], at + width


@inline
def line_end(text: Array, at: int) -> int:
    while True:  # eight bytes at a time, while none of them is a newline
        others = eight_bytes(text, at) ^ np.uint64(NEWLINE * _EVERY_BYTE)
        if (others - np.uint64(_EVERY_BYTE)) & ~others & np.uint64(0x80 * _EVERY_BYTE):
            break
        at += 8
    while text[at] != NEWLINE:
        at += 1
    return at


@kernel
def _find_bags(values: NameTable, first: int, bags: NameTable, found: Array) -> bool:
    for index in range(len(found)):
        found[index] = find_bag(values, first + index, bags, True)
        if found[index] == FULL:
            return False
    return True


@inline
def find_bag(values: NameTable, value: int, bags: NameTable, add: bool) -> int:
    start = values.starts[value]
    return find(bags, values.text, start, _equals_sign(values.text, start), add)


@inline
def _equals_sign(text: Array, at: int) -> int:
    while text[at] != _EQUALS:
        at += 1
    return at
