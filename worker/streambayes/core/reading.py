"""Names in Redis as people read them."""

from typing import Literal, NamedTuple

from streambayes.core.names import FIELD_PAIR, WORD_PAIR, field_of, unescape

Kind = Literal["value", "word pair", "number", "field pair"]


class Reading(NamedTuple):
    field: str  # a pair of fields reads `channel & plan`
    text: str
    kind: Kind
    digits: int | None  # to which a number was rounded


def reading_of(name: str) -> Reading:
    """Of a value, or of a bag, whose text is empty."""
    bag, _, text = name.partition("=")
    field = unescape(field_of(bag).replace(FIELD_PAIR, " & "))
    if FIELD_PAIR in bag:
        return Reading(field, unescape(text.replace("#", " & ")), "field pair", None)
    if bag.endswith(WORD_PAIR):
        return Reading(field, unescape(text), "word pair", None)
    digits = bag.partition("#")[2]
    return Reading(field, unescape(text), "number" if digits else "value", int(digits) if digits else None)
