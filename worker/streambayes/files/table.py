"""Events from CSV or TSV: each row becomes a JSON object of strings."""

import logging
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain, dropwhile, islice

import msgspec

from streambayes.errors import BadEvent
from streambayes.files.decimals import NumberColumn
from streambayes.files.header import column_names, find_header
from streambayes.files.lines import Lines
from streambayes.files.rows import Line, Row, read_rows, text_lines
from streambayes.files.text import CHUNK
from streambayes.settings import ModelSettings

log = logging.getLogger(__name__)


def read_table(chunks: Iterable[bytes], settings: ModelSettings, usual_delimiter: str) -> Iterator[Lines]:
    lines = dropwhile(lambda line: line[1] == "", text_lines(chunks))
    sample = _first_lines(lines)
    found = find_header(sample, usual_delimiter, settings)
    if not found:
        return
    delimiter, header = found
    if header.number > sample[0][0]:
        log.warning("Took line %d as the header, and skipped the lines above it.", header.number)
    sample = [line for line in sample if line[0] >= header.number]
    columns = _Columns(header, list(read_rows(iter(sample), delimiter))[1:], delimiter, settings)

    batch, size = Lines([], [], []), 0
    for row in read_rows(chain(sample, lines), delimiter):
        if row.cells == header.cells:  # again in the middle, where files were joined
            continue
        try:
            value = columns.event(row)
            batch.add(row.number, value)
            size += len(value)
        except BadEvent as error:
            batch.refused.append((row.number, str(error)))
            size += 100
        if size >= CHUNK:
            yield batch
            batch, size = Lines([], [], []), 0
    yield batch


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    sample, size = [], 0
    for line in islice(lines, 1000):
        sample.append(line)
        size += len(line[1] or "")
        if size > CHUNK // 8 and len(sample) >= 10:
            break
    return sample


class _Columns:
    def __init__(self, header: Row, sample: list[Row], delimiter: str, settings: ModelSettings) -> None:
        self.names = column_names(header, settings)
        self.width = max(index for index, name in enumerate(self.names) if name) + 1
        # pandas and R write row numbers as a first column without a name.
        self.unnamed = [index for index, name in enumerate(self.names[: self.width]) if index and not name]
        table = [row.cells for row in sample if len(row.cells) >= self.width and row.cells != header.cells]
        if not self.names[0] and any(cells[0] for cells in table):
            log.warning("Left out the first column, which has no name.")
        self.numbers = {
            index: NumberColumn(name, cells, delimiter, _matches(name, settings.fields.number))
            for index, (name, cells) in enumerate(zip(self.names, zip(*table, strict=False), strict=False))
            if name and not _is_no_number(name, settings) and NumberColumn.holds(cells)
        }
        self.has_decimal_commas = any(column.mark == "," for column in self.numbers.values())

    def event(self, row: Row) -> bytes:
        cells = row.cells
        if row.fault:
            raise BadEvent(row.fault)
        if len(cells) != self.width and (len(cells) < self.width or any(cells[self.width :])):
            raise BadEvent(
                f"the row has {len(cells)} cell{'s' * (len(cells) > 1)} and the header names {self.width}: "
                "give every column a name and a cell, and quote cells that hold the delimiter"
            )
        for index in self.unnamed:
            if cells[index]:
                raise BadEvent(f"column {index + 1} has a value but no name: name it in the header")
        if self.numbers and (self.has_decimal_commas or "," in "".join(cells)):
            for index, column in self.numbers.items():
                cells[index] = column.plain(cells[index])
        event = dict(zip(self.names, cells, strict=False))
        event.pop("", None)
        try:
            return msgspec.json.encode(event)
        except UnicodeEncodeError:
            raise BadEvent("the row is not UTF-8 text: save the file as CSV UTF-8") from None


def _is_no_number(name: str, settings: ModelSettings) -> bool:
    """Whether the user has given this column another use, so that its cells stay as they are."""
    fields = settings.fields
    rules = (*fields.category, *fields.text, *fields.ignore, settings.label_field, settings.id_field)
    is_left_out = bool(fields.include) and not _matches(name, fields.include)
    return is_left_out or _matches(name, rules)


def _matches(name: str, paths: Iterable[str]) -> bool:
    return any(name == path or fnmatchcase(name, path) or name.startswith(f"{path}.") for path in paths)
