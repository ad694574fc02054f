"""Dead letters, and the headers that mark them."""

from collections.abc import Iterator
from typing import NamedTuple

from streambayes.kafka.protocol import Headers, Records

RESENT = "streambayes.resent"
"""`topic:model` on a resent record. Other models that read this topic have had the record, and must pass over it."""

SOURCE, REASON, MODEL, CUT = (f"streambayes.{name}" for name in ("source", "reason", "model", "cut"))


class Letter(NamedTuple):
    offset: int
    source: str | None  # topic:partition:offset
    reason: str | None
    model: str | None
    cut: str | None  # the original size, if the value was cut
    key: bytes | None
    value: bytes
    headers: Headers  # the original's


def letters_in(records: Records) -> Iterator[Letter]:
    columns = records.offsets, records.keys, records.values, records.headers
    for offset, key, value, headers in zip(*columns, strict=True):
        last = dict(headers or ())  # the worker's own come after any of the same name
        source, reason, model, cut = (as_text(last.get(name)) for name in (SOURCE, REASON, MODEL, CUT))
        yield Letter(offset, source, reason, model, cut, key, value or b"", original(headers))


def original(headers: Headers | None) -> Headers:
    return [header for header in headers or () if header[0] not in (SOURCE, REASON, MODEL, CUT, RESENT)]


def is_resent_for_another(headers: Headers | None, topic: str, model: str) -> bool:
    """A header that names another topic was only carried along, by a prediction or a copy."""
    marked_topic, _, marked_model = (as_text(dict(headers or ()).get(RESENT)) or "").partition(":")
    return marked_topic == topic and marked_model != model


def as_text(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="backslashreplace")
