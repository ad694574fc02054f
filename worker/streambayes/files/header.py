"""Finding a table's delimiter and header, below any title."""

import re
from collections import Counter
from itertools import islice

from streambayes.errors import StreambayesError
from streambayes.files.names import spelling
from streambayes.files.rows import Line, Row, read_rows
from streambayes.settings import ModelSettings

_ROWS_SEARCHED = 30


def find_header(sample: list[Line], usual_delimiter: str, settings: ModelSettings) -> tuple[str, Row] | None:
    """The first row that names the label or the id, or is as wide as the rows below it. None if there is no row."""
    declared = re.fullmatch(r'"?sep=(.)"?', sample[0][1] or "") if sample else None  # Excel's hint
    delimiters = [declared[1]] if declared else list(dict.fromkeys([usual_delimiter, ",", ";", "\t", "|"]))
    tables = {
        each: list(islice(read_rows(iter(sample[bool(declared) :]), each), _ROWS_SEARCHED)) for each in delimiters
    }
    candidates = [
        (row.number, not _names_a_field(row, settings), -len(row.cells), rank, index)
        for rank, rows in enumerate(tables.values())
        for index, row in enumerate(rows)
        if len(row.cells) > 1 and (_names_a_field(row, settings) or _fits(row, rows[index + 1 :], is_first=not index))
    ]
    *_, rank, index = min(candidates, default=(0, 0, 0, 0, 0))
    rows = tables[delimiters[rank]]
    if not rows:
        return None
    header, below = rows[index], rows[index + 1 :]
    for row in rows[: index + 1]:
        if row.fault:
            raise StreambayesError(f"line {row.number}: {row.fault}")
    if not _names_a_field(header, settings) and any(_shares_a_value(header, row) for row in below):
        raise StreambayesError(f"line {header.number} looks like data: add a header row that names the columns")
    return delimiters[rank], header


def column_names(header: Row, settings: ModelSettings) -> list[str]:
    """Empty for a column without a name."""
    names = list(header.cells)
    if re.search("[\udc80-\udcff]", "".join(names)):
        raise StreambayesError(f"line {header.number}: the header is not UTF-8 text: save the file as CSV UTF-8")
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise StreambayesError(f"line {header.number}: {count} columns are named {name!r}: give each its own name")
    fields = (settings.label_field, settings.id_field)
    for field in fields:
        if (found := spelling(field, names)) and found not in fields:
            names[names.index(found)] = field
    return names


def _names_a_field(row: Row, settings: ModelSettings) -> bool:
    return any(spelling(field, row.cells) for field in (settings.label_field, settings.id_field))


def _fits(row: Row, below: list[Row], is_first: bool) -> bool:
    """A spreadsheet pads its title with empty cells, to the table's width."""
    is_filled = sum(map(bool, row.cells)) > len(row.cells) / 2
    as_wide = sum(len(other.cells) == len(row.cells) for other in below)
    return is_filled and (as_wide >= len(below) / 2 if is_first else as_wide > len(below) / 2)


def _shares_a_value(header: Row, row: Row) -> bool:
    same = [name == cell for name, cell in zip(header.cells, row.cells, strict=False) if name]
    return any(same) and not all(same)
