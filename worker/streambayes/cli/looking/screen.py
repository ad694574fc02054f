"""Headings, tables and commands, in one style. Every `str` is shown as the text that it is."""

import sys
from collections.abc import Iterable, Sequence
from typing import Protocol

import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from streambayes.cli.terminal import literal, printable, printable_json

Cell = str | int | Text
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Shown(Protocol):
    @property
    def field(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def digits(self) -> int | None: ...


class Screen:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)

    def heading(self, title: str, remark: str = "") -> None:
        self.console.print()
        self.console.print(styled(title, "bold") + styled(f"  {remark}" if remark else "", "dim"))

    def say(self, text: str | Text, style: str = "") -> None:
        self.console.print(_cell(text), style=style)

    def command(self, line: str) -> None:
        """Never wrapped, so that it can be copied."""
        self.console.print(styled(f"  {line}", "cyan"), soft_wrap=True)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Cell]], most: int | None = None) -> None:
        """A header that starts with > has its column on the right, and unbroken. Other columns fold to fit."""
        rows = list(rows)
        columns = [
            Column(literal(header[1:]), justify="right", no_wrap=True)
            if header.startswith(">")
            else Column(literal(header), overflow="fold")
            for header in headers
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, header_style="dim", border_style="dim")
        table.padding, table.show_header = (0, 0, 0, 1), any(header.strip(">") for header in headers)
        for row in rows[:most]:
            table.add_row(*map(_cell, row))
        self.console.print(table)
        if most is not None and len(rows) > most:
            self.say(f" and {len(rows) - most:,} more: --top {len(rows)} shows all", "dim")

    def bar(self, share: float, width: int, style: str = "cyan") -> Text:
        whole, eighths = divmod(round(share * width * 8), 8)
        if self.console.options.ascii_only:
            return Text("#" * whole, style)
        return Text("█" * whole + _EIGHTHS[eighths].strip(), style)


def print_json(document: object) -> None:
    sys.stdout.buffer.write(printable_json(msgspec.json.encode(document).decode()).encode() + b"\n")


def styled(text: str, style: str) -> Text:
    return Text.assemble((printable(text), style))


def percent(share: float | None) -> str:
    """Rounding never passes off a near certainty as a certainty."""
    if share is None:
        return "-"
    return ">99.9%" if 0.9995 <= share < 1 else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def text_of(value: Shown) -> str:
    return f"~{value.text} ({value.digits} digit{'s' * (value.digits > 1)})" if value.digits else value.text


def listed(values: Iterable[Shown], bare_fields: Iterable[str]) -> str:
    """Such as `refund, channel=email, amount~120`. Words need no field to be understood."""
    bare = set(bare_fields)
    return ", ".join(
        dict.fromkeys(
            each.text if each.field in bare else f"{each.field}{'~' if each.digits else '='}{each.text}"
            for each in values
        )
    )


def _cell(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else literal(f"{cell:,}" if isinstance(cell, int) else cell)
