"""What is remembered of one id, and how it is stored."""

from typing import Any

import msgspec

from streambayes.core.names import escape, shorten
from streambayes.core.values import text_of

Version = tuple[int, str, int, int]
"""A record's timestamp, topic, partition and offset. The greatest is the last, in whatever order they are read."""


class Recollection(msgspec.Struct, array_like=True, gc=False):
    revision: int = 0  # random, and new with every write; the script compares it
    features: str = ""
    features_from: Version | None = None
    label: str | None = None
    label_from: Version | None = None
    halvings: int = 0  # how many the model had been through when this was counted
    served: tuple[str | None, dict[str, float]] | None = None  # the published prediction, until a label tests it

    @property
    def lesson(self) -> tuple[str, str] | None:
        """What this id adds to the counts."""
        return (self.label, self.features) if self.label and self.features else None

    @property
    def is_waiting(self) -> bool:
        return bool(self.label and not self.features)

    @property
    def time(self) -> int:
        return max(self.features_from[0] if self.features_from else 0, self.label_from[0] if self.label_from else 0)


parse = msgspec.json.Decoder(Recollection).decode
_encode = msgspec.json.Encoder().encode


def serialize(recollection: Recollection) -> str:
    return _encode(recollection).decode()


def key_of(event_id: Any) -> str:
    """7 and "7" are one id."""
    is_scalar = isinstance(event_id, str | int | float)
    return escape(shorten(text_of(event_id) if is_scalar else msgspec.json.encode(event_id, order="sorted").decode()))
