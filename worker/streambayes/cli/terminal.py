"""Showing users' text, and progress, on a terminal."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

_LONG_FILE = 1 << 20
# Controls, line separators, marks that reorder text, and halves of characters.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line with its control characters written out, such as \\x1b. For rich, use `literal`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def printable_json(text: str) -> str:
    """One line of JSON with the same meaning, in which those characters are escaped."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def literal(text: object) -> "Text":
    """`printable` text in which rich reads no markup or emoji codes."""
    from rich.text import Text

    return Text(printable(text))


def note(message: str) -> None:
    """Prints a line on stderr, above any progress bar."""
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def file_progress(path: str) -> Iterator[Callable[[int], None] | None]:
    """The `progress` argument of `read_file`: a bar if stderr is a terminal and the file is long, else None."""
    size = Path(path).stat().st_size if path != "-" and Path(path).is_file() else 0
    if size < _LONG_FILE or not sys.stderr.isatty():
        yield None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(Path(path).name), total=size)
        yield lambda position: bar.update(task, completed=position)
