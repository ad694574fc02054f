"""Events from a file: JSON Lines, a JSON array, CSV or TSV, also gzipped."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from streambayes.errors import StreambayesError
from streambayes.files.documents import read_documents
from streambayes.files.lines import Lines, read_lines
from streambayes.files.names import refuse_wrapper, respelled
from streambayes.files.table import read_table
from streambayes.files.text import read_text
from streambayes.settings import ModelSettings

__all__ = ["Lines", "read_file"]

_PRETTY = re.compile(rb'\s*(\{ *\n\s*"|\[ *\n\s*\{)')
_NOT_ONE_LINE = re.compile(rb"\s*(\[|\{([^\n]*[,:{\[])? *\n)")


def read_file(
    path: str, settings: ModelSettings, batch_size: int, progress: Callable[[int], None] | None = None
) -> Iterator[Lines]:
    """Batches of at most `batch_size` events and a few megabytes, as soon as they have arrived. `-` is stdin.

    `progress` is told how many of the file's bytes have been read so far. A fault of the whole file raises
    `StreambayesError`, which may come after some batches.
    """
    try:
        for lines in _read(path, settings, read_text(path, progress)):
            yield from lines.batches(batch_size)
    except StreambayesError as error:
        raise StreambayesError(f"{'stdin' if path == '-' else path}: {error}") from None


def _read(path: str, settings: ModelSettings, chunks: Iterator[bytes]) -> Iterator[Lines]:
    head = b""
    while not head.strip() and len(head) < 1 << 20 and (chunk := next(chunks, None)) is not None:
        head += chunk
    chunks = chain([head], chunks)
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    start = head.lstrip()[:2]

    if suffix in (".csv", ".tsv"):
        if start in (b'{"', b"[{"):
            raise StreambayesError(f"this is JSON, not {suffix[1:].upper()}: end its name in .jsonl or .json")
        return read_table(chunks, settings, "," if suffix == ".csv" else "\t")
    if path == "-" or suffix in (".jsonl", ".ndjson"):
        spans_lines = _PRETTY.match(head)
    elif suffix == ".json" or start[:1] in (b"{", b"[", b""):
        spans_lines = _NOT_ONE_LINE.match(head)
    else:
        raise StreambayesError("the name does not give the format: end it in .jsonl, .json, .csv or .tsv")
    events = read_documents(chunks) if spans_lines else (lines.without_blanks() for lines in read_lines(chunks))
    return respelled(refuse_wrapper(events, settings) if suffix == ".json" else events, settings)
