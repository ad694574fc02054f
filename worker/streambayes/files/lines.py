"""Numbered lines, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

LARGEST_EVENT = 1 << 20
TOO_LARGE = "the event is larger than 1 MiB"


class Lines(NamedTuple):
    values: list[bytes]  # each the JSON text of one event, not yet checked
    numbers: list[int]  # the line on which each starts, from 1
    refused: list[tuple[int, str]]  # the line and the cause, for what could not become an event

    def add(self, number: int, value: bytes) -> None:
        if len(value) > LARGEST_EVENT:
            self.refused.append((number, TOO_LARGE))
        else:
            self.values.append(value)
            self.numbers.append(number)

    def without_blanks(self) -> "Lines":
        if all(self.values) and not any(map(bytes.isspace, self.values)):
            return self
        kept = [index for index, value in enumerate(self.values) if value.strip()]
        return Lines([self.values[index] for index in kept], [self.numbers[index] for index in kept], self.refused)

    def batches(self, size: int) -> Iterator["Lines"]:
        """Each refusal goes with the events around it."""
        told = 0
        for start in range(0, max(len(self.values), bool(self.refused)), size):
            end = start + size
            due = len(self.refused)
            if end < len(self.values):
                due = bisect_right(self.refused, self.numbers[end - 1], key=lambda refusal: refusal[0])
            yield Lines(self.values[start:end], self.numbers[start:end], self.refused[told:due])
            told = due


def read_lines(chunks: Iterable[bytes]) -> Iterator[Lines]:
    """The lines that each chunk completes, blank ones too."""
    unfinished, first = b"", 1
    for chunk in chain(chunks, [None]):
        if chunk is None and not unfinished:
            return
        values = (b"\n" if chunk is None else chunk).split(b"\n")
        values[0] = unfinished + values[0]
        unfinished = values.pop()[: LARGEST_EVENT + 1]  # enough to know that it is too large
        lines = Lines(values, list(range(first, first + len(values))), [])
        if max(map(len, values), default=0) > LARGEST_EVENT:
            lines = Lines([], [], [])
            for number, value in enumerate(values, first):
                lines.add(number, value)
        first += len(values)
        yield lines
