"""A file's text, as chunks of UTF-8 with \\n line ends."""

import codecs
import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import cast

from streambayes.errors import StreambayesError

CHUNK = 1 << 21
_NOT_TEXT = {
    b"PK\x03\x04": "this is an Excel workbook or a zip archive: save the sheet as CSV UTF-8, or unzip it",
    b"\xd0\xcf\x11\xe0": "this is an Excel workbook: save the sheet as CSV UTF-8",
    b"PAR1\x15": "this is a Parquet file: convert it to JSON Lines or CSV",
    b"Obj\x01": "this is an Avro file: convert it to JSON Lines",
    b"\x1f\x8b": "this is gzipped: end its name in .gz, or unpack it",
    b"\x28\xb5\x2f\xfd": "this is compressed with zstd: unpack it",
    b"\xfd7zXZ": "this is compressed with xz: unpack it",
    b"BZh91AY": "this is compressed with bzip2: unpack it",
}


def read_text(path: str, progress: Callable[[int], None] | None) -> Iterator[bytes]:
    """Bytes that are not UTF-8 pass through, so that only their own line is refused."""
    after_return = False
    for chunk in _as_utf8(_read_bytes(path, progress)):
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def _read_bytes(path: str, progress: Callable[[int], None] | None) -> Iterator[bytes]:
    try:
        with nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if path == "-" else Path(path).open("rb") as file:
            # read1 returns what a pipe holds now, without waiting for more.
            read = gzip.GzipFile(fileobj=file).read if path.lower().endswith(".gz") else file.read1
            while chunk := read(CHUNK):
                if progress and file.seekable():
                    progress(file.tell())
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StreambayesError("this is not gzip, or it is damaged or cut short: check it with gzip -t") from None
    except OSError as error:
        raise StreambayesError(f"cannot read it: {error.strerror}") from None


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head = b""
    while len(head) < 4 and b"\n" not in head and (chunk := next(chunks, b"")):
        head += chunk
    for start, cause in _NOT_TEXT.items():
        if head.startswith(start):
            raise StreambayesError(cause)
    encoding = json.detect_encoding(head)
    # Without a byte order mark that is a guess from two bytes, which one damaged line should not decide.
    if encoding.startswith("utf-8") or (encoding.endswith("e") and b"\n\0" not in head and b"\0\n" not in head):
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chain([head], chunks), encoding))
    except UnicodeError:
        raise StreambayesError(f"it starts as {encoding.upper()} but does not go on so: save it as UTF-8") from None
