"""A part's results."""

import logging
from dataclasses import dataclass, field
from typing import Any

log = logging.getLogger(__name__)


@dataclass
class Table:
    title: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)  # saved, but not printed

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        log.info(", ".join(f"{name}: {_cell(value)}" for name, value in row.items()))

    def markdown(self) -> str:
        columns = list({name: None for row in self.rows for name in row})
        lines = [columns, ["---"] * len(columns), *([_cell(row.get(name)) for name in columns] for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        failures = [f"FAILED: {each}" for each in self.failures]
        return "\n\n".join([f"## {self.title}", grid, *self.notes, *failures]) + "\n"


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case (low, high):
            return f"{_cell(low)} to {_cell(high)}"
        case float() if abs(value) < 100:
            return f"{value:.2f}"
        case int() | float():
            return f"{value:,.0f}"
    return str(value)
