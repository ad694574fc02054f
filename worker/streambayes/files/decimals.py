"""Numbers as spreadsheets write them, such as 1.234,5 or 1,234.5, rewritten as plain decimals."""

import re
from collections.abc import Sequence

from streambayes.errors import BadEvent

_FORMS = {  # by decimal mark
    ",": re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}([. \u00a0\u202f][0-9]{3})+)(,[0-9]+)?([eE][-+]?[0-9]+)?"),
    ".": re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?([eE][-+]?[0-9]+)?"),
}
_TO_PLAIN = {",": str.maketrans(",", ".", ". \u00a0\u202f"), ".": str.maketrans("", "", ",")}


class NumberColumn:
    """A column of numbers. Its first cells show which mark is the decimal one, since 1,234 alone does not."""

    def __init__(self, name: str, sample: Sequence[str], delimiter: str, is_declared: bool) -> None:
        self.name = name
        self.is_declared = is_declared  # in fields.number, which has its own rule for what stays unclear
        self.hint = "," if delimiter == ";" else None  # spreadsheets use semicolons where the comma is taken
        shown = {marks[0] for cell in sample if len(marks := _marks_that_fit(cell)) == 1}
        has_comma = any("," in cell for cell in sample)
        self.mark = shown.pop() if len(shown) == 1 and (has_comma or "." in shown) else None

    @staticmethod
    def holds(sample: Sequence[str]) -> bool:
        """Words such as NA may stand among numbers, but not codes or lists such as 1,2,3."""
        with_digits = [cell for cell in sample if re.search("[0-9]", cell)]
        is_mostly_digits = len(with_digits) > sum(map(bool, sample)) / 2
        return is_mostly_digits and all(map(_marks_that_fit, with_digits))

    def plain(self, cell: str) -> str:
        if "," not in cell and self.mark != ",":
            return cell
        marks = _marks_that_fit(cell)
        if not marks:
            return cell
        mark = marks[0] if len(marks) == 1 else self.mark or self.hint
        if mark is None and self.is_declared:
            return cell
        if mark is None:
            raise BadEvent(
                f"the comma in column {self.name!r} may mark decimals or thousands: for thousands, name the column "
                "in fields.number; for decimals, save the file with semicolons or decimal points"
            )
        return cell.translate(_TO_PLAIN[mark])


def _marks_that_fit(cell: str) -> list[str]:
    return [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]
