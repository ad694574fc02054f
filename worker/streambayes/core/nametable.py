"""A hash table that numbers names 0, 1, 2… in the order they come, for use inside kernels."""

import secrets
from typing import NamedTuple

import numpy as np

from streambayes.core.jit import (
    PADDING,
    Array,
    eight_bytes,
    enlarged,
    inline,
    kernel,
    prefetch,
    put_eight_bytes,
    scramble,
)

UNKNOWN = -1
FULL = -2
NEWLINE = ord("\n")
COUNT, _SEED = range(2)
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


class NameTable(NamedTuple):
    header: Array  # the number of names, and a random seed so that no stream can aim at collisions
    slots: Array  # half of a name's hash above its number + 1; 0 is free
    starts: Array  # where each name begins in `text`
    text: Array  # the names, a line each


def new_table() -> NameTable:
    header = np.array([0, secrets.randbits(62)], np.int64)
    return NameTable(header, np.zeros(128, np.uint64), np.zeros(65, np.int64), np.zeros(1 << 14, np.uint8))


def size(table: NameTable) -> int:
    return int(table.header[COUNT])


def roomier(table: NameTable, longest_name: int) -> NameTable:
    """The same names, in a table that is not full."""
    count = size(table)
    table = table._replace(text=enlarged(table.text, int(table.starts[count]) + longest_name + len(PADDING) + 1))
    if count + 1 < len(table.starts):
        return table
    slots = np.zeros(4 * count, np.uint64)
    _rehash(table.slots, slots)
    return table._replace(slots=slots, starts=enlarged(table.starts, 2 * count + 1))


def names_of(table: NameTable, numbers: Array) -> list[str]:
    numbers = numbers.astype(np.int64)
    lines = np.empty((table.starts[numbers + 1] - table.starts[numbers]).sum() + len(PADDING), np.uint8)
    _gather(table, numbers, lines)
    return lines[: -len(PADDING)].tobytes().decode().split("\n")[:-1]


@inline
def find(table: NameTable, text: Array, start: int, end: int, add: bool) -> int:
    """The number of the name `text[start:end]`, or UNKNOWN, or FULL if it was to be added."""
    return _find(table, text, start, end - start, _tag(table, text, start, end), add)


@inline
def find_all(table: NameTable, text: Array, bounds: Array, add: bool, found: Array) -> None:
    """Finds the names between the bounds. A large table is mostly waited for, so all are asked for first."""
    mask = len(table.slots) - 1
    for index in range(len(bounds) - 1):
        found[index] = _tag(table, text, bounds[index], bounds[index + 1])
        prefetch(table.slots, found[index] & mask)
    for tag in found[: len(bounds) - 1]:
        number = max(int(np.int64(table.slots[tag & mask] & _LOW_HALF)) - 1, 0)
        prefetch(table.text, table.starts[number])
    for index in range(len(bounds) - 1):
        found[index] = _find(
            table, text, bounds[index], bounds[index + 1] - bounds[index], np.uint64(found[index]), add
        )


@inline
def _tag(table: NameTable, text: Array, start: int, end: int) -> np.uint64:
    return _digest(text, start, end - start, table.header[_SEED]) >> _HALF


@inline
def _find(table: NameTable, text: Array, start: int, length: int, tag: np.uint64, add: bool) -> int:
    mask = len(table.slots) - 1
    slot = np.int64(tag) & mask
    while table.slots[slot]:
        entry = table.slots[slot]
        if entry >> _HALF == tag:
            number = np.int64(entry & _LOW_HALF) - 1
            known = table.starts[number]
            if table.starts[number + 1] - known == length + 1 and _same(table.text, known, text, start, length):
                return int(number)
        slot = (slot + 1) & mask
    if not add:
        return UNKNOWN

    number = table.header[COUNT]
    at = table.starts[number]
    if number + 1 >= len(table.starts) or at + length + 9 > len(table.text):
        return FULL
    table.text[copy(text, start, start + length, table.text, at)] = NEWLINE
    table.starts[number + 1] = at + length + 1
    table.slots[slot] = tag << _HALF | np.uint64(number + 1)
    table.header[COUNT] += 1
    return int(number)


@inline
def copy(source: Array, start: int, end: int, target: Array, at: int) -> int:
    """Returns where the copy ends. It may spoil the seven bytes after that."""
    for offset in range(0, end - start, 8):
        put_eight_bytes(target, at + offset, eight_bytes(source, start + offset))
    return at + end - start


@inline
def _digest(text: Array, start: int, length: int, seed: int) -> np.uint64:
    digest = np.uint64(seed)
    for offset in range(0, length, 8):
        digest = scramble(digest ^ _piece(text, start + offset, length - offset))
    return digest


@inline
def _piece(text: Array, start: int, remaining: int) -> np.uint64:
    return eight_bytes(text, start) << np.uint64(8 * max(8 - remaining, 0))


@inline
def _same(one: Array, one_start: int, other: Array, other_start: int, length: int) -> bool:
    for offset in range(0, length, 8):
        if _piece(one, one_start + offset, length - offset) != _piece(other, other_start + offset, length - offset):
            return False
    return True


@kernel
def _rehash(old: Array, new: Array) -> None:
    mask = len(new) - 1
    for entry in old:
        if entry:
            slot = np.int64(entry >> _HALF) & mask
            while new[slot]:
                slot = (slot + 1) & mask
            new[slot] = entry


@kernel
def digest_names(table: NameTable, numbers: Array, seeds: Array) -> None:
    """Replaces each seed with a hash of it and its name, which is the same in every process."""
    for index, number in enumerate(numbers):
        start = table.starts[number]
        seeds[index] = _digest(table.text, start, table.starts[number + 1] - start, seeds[index]) >> _HALF


@kernel
def _gather(table: NameTable, numbers: Array, lines: Array) -> None:
    at = 0
    for number in numbers:
        at = copy(table.text, table.starts[number], table.starts[number + 1], lines, at)
