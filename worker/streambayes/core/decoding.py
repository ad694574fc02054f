"""Bytes to JSON objects."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from streambayes.errors import BadEvent

LARGEST_EVENT = 1 << 20

Value = bytes | BadEvent | None
"""A record's value: JSON text, the reason why it has none, or a tombstone."""
Document = dict[str, Any] | BadEvent | None

_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def decode_all(values: Sequence[Value]) -> list[Document]:
    usual: Sequence[Any] = values
    try:
        if max(map(len, usual), default=0) <= LARGEST_EVENT:
            return list(map(_decode_object, usual))
    except (TypeError, ValueError, RecursionError):
        pass
    return [_decode(value) if isinstance(value, bytes) else value for value in values]


def _decode(value: bytes) -> Document:
    if len(value) > LARGEST_EVENT:
        return BadEvent(f"the event has {len(value):,} bytes, over the limit of 1 MiB")
    try:
        try:
            return _decode_object(value)
        except ValueError:
            return _decode_leniently(value)
    except RecursionError:
        return BadEvent("the event is nested too many levels deep")


def _decode_leniently(value: bytes) -> Document:
    """Takes what producers write though JSON forbids it: NaN, a byte order mark, half of a surrogate pair."""
    if value.startswith(b"\0"):
        return BadEvent("the record is framed for a Schema Registry (Avro, Protobuf or JSON Schema); set its url "
                        "in [schema_registry]")  # fmt: skip
    try:
        document = json.loads(value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return BadEvent("the event is not UTF-8 text; for Avro or Protobuf, set a url in [schema_registry]")
    except json.JSONDecodeError as error:
        return BadEvent(f"the event is not valid JSON: {error.msg} (character {error.pos + 1})")
    except ValueError:
        return BadEvent("the event holds a number with too many digits")
    if not isinstance(document, dict):
        return BadEvent("the event is JSON, but not an object")
    if b"\\u" in value:
        document = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    return document  # type: ignore[no-any-return]
