"""Splitting CSV and TSV into rows, so that a stray quote spoils one row and no more."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streambayes.files.lines import LARGEST_EVENT, TOO_LARGE, read_lines

Line = tuple[int, str | None]
"""A line's number and text, or None for text that is too large."""


class Row(NamedTuple):
    number: int
    cells: list[str]
    fault: str = ""


def text_lines(chunks: Iterable[bytes]) -> Iterator[Line]:
    for lines in read_lines(chunks):
        texts = (value.decode(errors="surrogateescape") for value in lines.values)
        yield from sorted([*zip(lines.numbers, texts, strict=True), *((number, None) for number, _ in lines.refused)])


def read_rows(lines: Iterator[Line], delimiter: str) -> Iterator[Row]:
    """Cells are trimmed, and rows with nothing in them are left out."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LARGEST_EVENT))
    feed = _Feed(lines)
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=True)
    while line := feed.next_line():
        number, text = line
        if text is None:
            yield Row(number, [], TOO_LARGE)
            continue
        try:
            cells = text.split(delimiter) if '"' not in text else _quoted_row(feed, reader, line, delimiter)
        except csv.Error:
            yield Row(number, [], 'a quote is not closed, or text follows it: write a quote inside a cell as ""')
            continue
        except OverflowError:  # there is no telling where the next row starts
            yield Row(number, [], "a quote is not closed within 1 MiB, so the rest of the file was not read")
            return
        if any(cells := list(map(str.strip, cells))):
            yield Row(number, cells)


def _quoted_row(feed: "_Feed", reader: Iterator[list[str]], line: Line, delimiter: str) -> list[str]:
    text = line[1] or ""
    feed.start_row(line)
    try:
        cells = next(reader)
        # Much TSV has no quoting at all. Two stray quotes there would join lines that are whole rows.
        joins_rows = len(feed.taken) > 1 and all((part or "").count("\t") == len(cells) - 1 for _, part in feed.taken)
        if delimiter != "\t" or not joins_rows:
            return cells
    except (csv.Error, OverflowError):
        if delimiter != "\t":
            feed.give_back()
            raise
    feed.give_back()
    return text.split("\t")


class _Feed:
    """Hands `csv.reader` the lines of one row, and can take back all but the first."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self.lines = lines
        self.waiting: deque[Line] = deque()
        self.taken: list[Line] = []
        self.size = 0

    def next_line(self) -> Line | None:
        return self.waiting.popleft() if self.waiting else next(self.lines, None)

    def start_row(self, line: Line) -> None:
        self.waiting.appendleft(line)
        self.taken, self.size = [], 0

    def give_back(self) -> None:
        self.waiting.extendleft(reversed(self.taken[1:]))

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self.next_line()
        if line is None:
            raise StopIteration
        self.taken.append(line)
        if line[1] is None or self.size > LARGEST_EVENT:
            raise OverflowError
        self.size += len(line[1]) + 1
        return line[1] + "\n"
