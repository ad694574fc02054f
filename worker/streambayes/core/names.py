"""How fields, bags, values and classes are written in Redis.

A value's name is `<bag>=<value>`. A bag's name is its field, then `#` and a kind unless it is the field's own bag:

    text=refund    text#pair=refund card    amount#2=120    channel#and#plan=email#pro
"""

import re
from hashlib import blake2b
from urllib.parse import unquote

LONGEST = 200
"""Bytes in a field, word, value or id, and characters in a class. It bounds the memory of one count."""

PRIOR = "#prior"
BIAS = "#bias="
WORD_PAIR = "#pair"
FIELD_PAIR = "#and#"

_RESERVED = re.compile(r"[%=#{}\x00-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    return _RESERVED.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), text)


def unescape(name: str) -> str:
    return unquote(name)


def shorten(text: str) -> str:
    """A text that would be too long once escaped is cut. It then ends in a digest, so that such texts stay apart."""
    if len(text) <= LONGEST // 6 or (len(text) <= LONGEST and _size(text) <= LONGEST):
        return text
    start = text[: LONGEST - 17]
    while (excess := _size(start) - (LONGEST - 17)) > 0:
        start = start[: -1 - excess // 6]
    return f"{start}~{blake2b(text.encode(errors='replace'), digest_size=8).hexdigest()}"


def _size(text: str) -> int:
    """A character takes at most six bytes."""
    return len(escape(text).encode(errors="replace"))


def bag_of(name: str) -> str:
    return name.partition("=")[0]


def field_of(bag: str) -> str:
    """The field that a bag belongs to, still escaped. A pair of fields counts as a field of its own."""
    return bag if FIELD_PAIR in bag else bag.partition("#")[0]
