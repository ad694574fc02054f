"""A model as a file: one JSON object with an entry on each line, so that jq, grep and diff all work on it."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from streambayes.core.snapshot import Snapshot
from streambayes.errors import StreambayesError
from streambayes.exports.document import chunks_of, snapshot_in
from streambayes.files.text import read_text

__all__ = ["is_export", "read_export", "write_export"]


def read_export(path: str | os.PathLike[str]) -> Snapshot:
    """`-` is stdin. Raises `StreambayesError` unless the file holds a model that is safe to load."""
    from streambayes.exports.soundness import check  # it needs the kernels' limits, and so numba

    name = os.fspath(path)
    try:
        snapshot = snapshot_in(b"".join(read_text(name, None)))
        check(snapshot)
    except StreambayesError as error:
        raise StreambayesError(f"{'stdin' if name == '-' else name}: {error}") from None
    return snapshot


def is_export(path: str) -> bool:
    """By its first lines, so a damaged one counts too."""
    try:
        return b'"streambayes_export"' in next(read_text(path, None), b"")[:200]
    except StreambayesError:
        return False


def write_export(path: str | os.PathLike[str], snapshot: Snapshot) -> None:
    """`-` is stdout, and a name that ends in .gz is gzipped. A file appears whole or not at all."""
    name = os.fspath(path)
    if name == "-":
        sys.stdout.buffer.writelines(chunks_of(snapshot))
        return
    try:
        with _replacing(Path(name)) as file:
            is_packed = name.lower().endswith(".gz")
            with gzip.GzipFile("", "wb", 3, file) if is_packed else nullcontext(file) as output:
                output.writelines(chunks_of(snapshot))
    except OSError as error:
        raise StreambayesError(f"cannot write {name}: {error.strerror}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner may read the new file, since it holds events' words and ids."""
    if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(prefix=".streambayes-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
