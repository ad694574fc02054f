"""How fields, bags, values and classes are written in Redis.

A value's name is `<bag>=<value>`. A bag's name is its field, then `#` and a kind unless it is the field's own bag:

    text=refund    text#pair=refund card    amount#2=120    channel#and#plan=email#pro
"""

import re
from hashlib import blake2b
from urllib.parse import unquote

LONGEST = 200
"""Characters in a field, value, id or class. It bounds the memory of one count."""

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
    """Overlong texts end in a digest, so that they still stay apart."""
    if len(text) <= LONGEST:
        return text
    return f"{text[: LONGEST - 17]}~{blake2b(text.encode(errors='replace'), digest_size=8).hexdigest()}"


def bag_of(name: str) -> str:
    return name.partition("=")[0]


def field_of(bag: str) -> str:
    """The field that a bag belongs to, still escaped. A pair of fields counts as a field of its own."""
    return bag if FIELD_PAIR in bag else bag.partition("#")[0]
