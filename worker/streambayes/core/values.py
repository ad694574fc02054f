"""The rules that turn one JSON scalar into features.

Features are UTF-8 lines, each the name of a value as Redis has it. A line that starts with a tab holds prose, which
the vocabulary splits into words: that is too slow to do here.
"""

import math
import re
from collections.abc import Iterable
from functools import cache, partial
from typing import Literal, NamedTuple
from unicodedata import normalize

from streambayes.core.names import escape, shorten

Scalar = str | int | float | bool | None

UNSPACED_SCRIPTS = (
    (0x0E00, 0x0E7F),  # Thai
    (0x3005, 0x3007),  # Han iteration marks and zero
    (0x3040, 0x30FF),  # kana
    (0x31F0, 0x31FF),
    (0x3400, 0x4DBF),  # Han
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x1AFF0, 0x1B16F),  # historic kana
    (0x20000, 0x3347F),  # rare Han
)
SMALLEST_CODE = 1000
UNNAMED = "\0"
_VAST = 1e308
MOST_CACHED_ROUNDINGS = 100_000

_compose = partial(normalize, "NFKC")
_has_words = re.compile(r"[\s" + "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_SCRIPTS) + "]").search
_has_letters = re.compile(r"\w").search
# The exponent needs its sign, as programs write it: 12e3 is more likely a code.
_plain_decimal = re.compile(r"(?:-|\+(?=\d+\.))?(?:0|[1-9]\d{0,99})(\.\d+)?(e[+-]\d+)?", re.ASCII).fullmatch
_grouped_decimal = re.compile(r"([+-]?)([1-9]\d{0,2}([.,' ])\d{2,3}(?:\3\d{2,3})*(?<=\d{3})|\d+)(?:(?!\3)[.,](\d+))?")


class Rule(NamedTuple):
    """What the settings say of one field."""

    name: str  # escaped
    kind: Literal["any", "text", "category", "number"]
    digits: int  # of a number's finest rounding
    missing: frozenset[str]

    @property
    def is_plain(self) -> bool:
        """Whether a number's features follow from its value, whatever its text."""
        return self.kind == "any" and not self.missing


def fold(text: str) -> str:
    return _compose(text).casefold().strip()


def _folded(texts: Iterable[str]) -> Iterable[str]:
    """`fold` of each, with no Python code run."""
    return map(str.strip, map(str.casefold, map(_compose, texts)))


def text_of(value: str | int | float) -> str:
    """`1`, `1.0` and `"1"` have one text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def features_of(value: Scalar, rule: Rule) -> str:
    if isinstance(value, str):
        return _text(fold(value), rule)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    return _number(value, rule) if rule.is_plain and not isinstance(value, bool) else _text(text_of(value), rule)


def features_of_prose(strings: Iterable[str], rule: Rule) -> list[str]:
    """The same as `features_of` each string, but quicker for those that start with a letter and have words."""
    start, may_split = f"\t{rule.name}=", rule.kind in ("any", "text") and not rule.missing
    return [
        f"{start}{text}\n"
        if may_split and (" " in text or _has_words(text)) and text[0].isalpha() and "\n" not in text
        else _text(text, rule)
        for text in _folded(strings)
    ]


def _text(text: str, rule: Rule) -> str:
    name, kind, _, missing = rule
    if text in missing:
        return ""
    if kind == "number" and (number := _written_number(text)) is not None:
        return _number(number, rule)
    if kind == "text" or (kind != "category" and _has_words(text)):
        return f"\t{name}=" + text.replace("\n", " ") + "\n" if _has_letters(text) else ""
    if kind != "category" and (match := _plain_decimal(text)):
        return _number(float(text) if match.lastindex else int(text), rule)
    text = text.rstrip(".,!?")
    return f"{name}={escape(shorten(text))}\n" if text else ""


def _number(number: int | float, rule: Rule) -> str:
    if not abs(number) <= _VAST:
        return ""
    finest = "%.*g" % (rule.digits, number)  # noqa: UP031 (twice as fast as a format string)
    # The finest rounding decides the others, unless it lies halfway between two of theirs.
    stand_in = number if finest.partition("e")[0].rstrip("0").endswith("5") else finest
    return roundings_to(rule.digits)[float(stand_in)].replace(UNNAMED, rule.name) + code_of(number, rule.name)


class _Roundings(dict[float, str]):
    """The features of numbers without the field's name, so that all fields share them."""

    def __init__(self, most_digits: int) -> None:
        self._digits = range(most_digits - 2, most_digits + 1)

    def __missing__(self, real: float) -> str:
        if len(self) > MOST_CACHED_ROUNDINGS:
            self.clear()
        lines = ""
        for digits in self._digits if abs(real) <= _VAST else ():
            text = f"{real + 0.0:.{digits}g}"  # the addition turns -0.0 into 0.0
            lines += f"{UNNAMED}#{digits}={f'{float(text):.15g}' if '+' in text else text}\n"  # 1.2e+02 is written 120
        self[real] = lines
        return lines


roundings_to = cache(_Roundings)


def code_of(number: int | float, name: str) -> str:
    """A large whole number may be a code, and so is also an exact value."""
    return f"{name}={shorten(str(int(number)))}\n" if SMALLEST_CODE <= number <= _VAST and not number % 1 else ""


def _written_number(text: str) -> float | None:
    """Reads 1.234,50 and 1,234.50 and 1 234,5 €. In 1,234 the comma groups; 1.234 stays the plain decimal it is."""
    text = text.strip("$€£¥₹ ").replace("’", "'").replace("−", "-")
    if _plain_decimal(text):
        return float(text)
    if match := _grouped_decimal.fullmatch(text):
        sign, whole, separator, fraction = match.groups("")
        return float(f"{sign}{whole.replace(separator, '')}.{fraction}")
    return None
