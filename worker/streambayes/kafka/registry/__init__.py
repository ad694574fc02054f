"""Records framed for a Schema Registry (Avro, Protobuf, JSON Schema), as JSON text."""

import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any
from uuid import UUID

from streambayes.errors import BadEvent, SettingsError, Unavailable
from streambayes.kafka.protocol import Headers

Decode = Callable[[bytes], bytes]

_FRAME_SIZES = {b"\0": 5, b"\1": 17}  # a magic byte, then a 32-bit id or a GUID
_LARGEST_BODY = 1 << 20
_ASK_AGAIN_SECONDS = 1.0
_REMEMBERED = 1000


class Registry:
    def __init__(self, properties: Mapping[str, Any]) -> None:
        if not properties.get("url"):
            raise SettingsError("schema_registry needs a url, such as --schema-registry url=http://localhost:8081")
        try:
            from streambayes.kafka.registry.client import Schemas
        except ImportError:
            raise SettingsError("schema_registry needs an extra: in a clone, pip install '.[registry]'") from None
        self._schemas = Schemas(properties)
        self._decoder = lru_cache(_REMEMBERED)(self._load)
        self._failures: dict[tuple[bytes, str], tuple[float, str]] = {}

    def decode(self, value: bytes, topic: str, headers: Headers | None, is_key: bool = False) -> bytes:
        """A record that is not framed comes back as it is.

        Raises `BadEvent` if the record is at fault, and `Unavailable` if the registry is, so that the record can wait.
        """
        framed = value
        if headers and (header := dict(headers).get("__key_schema_id" if is_key else "__value_schema_id")):
            if len(header) < _FRAME_SIZES.get(header[:1], len(header) + 1):
                raise BadEvent("the record's schema id header is corrupt")
            framed = header + value  # Protobuf's message path follows the id, in either place
        size = _FRAME_SIZES.get(framed[:1])
        # Ids start at 1. A key that starts with five zero bytes is a plain 64-bit number.
        if size is None or (is_key and (len(framed) < size or not any(framed[:size]))):
            return value
        if len(framed) < size:
            raise BadEvent("the record ends inside its schema id")
        if len(framed) - size > _LARGEST_BODY:
            raise BadEvent(f"the event has {len(value):,} bytes, over the limit of 1 MiB")

        decode = self._decoder(framed[:size], f"{topic}-key" if is_key else f"{topic}-value")
        try:
            return decode(framed[size:])
        except BadEvent:
            raise
        except Exception:  # the decoders raise many kinds, and their messages may quote the record
            raise BadEvent(f"the record is corrupt: it does not fit schema {_schema_id(framed[:size])}") from None

    def close(self) -> None:
        self._schemas.close()

    def _load(self, frame: bytes, subject: str) -> Decode:
        """A failure is remembered briefly, so that a run of such records does not cost a request each."""
        until, cause = self._failures.get((frame, subject), (0.0, ""))
        if time.monotonic() < until:
            raise BadEvent(cause)
        try:
            return self._schemas.decoder(_schema_id(frame), subject)
        except Unavailable:
            raise
        except BadEvent as error:
            cause = str(error)
        except Exception as error:
            cause = f"schema {_schema_id(frame)} cannot be used ({type(error).__name__}): check it in the registry"
        if len(self._failures) >= _REMEMBERED:
            self._failures.clear()
        self._failures[frame, subject] = time.monotonic() + _ASK_AGAIN_SECONDS, cause
        raise BadEvent(cause)


def _schema_id(frame: bytes) -> int | UUID:
    return UUID(bytes=frame[1:]) if frame[0] else int.from_bytes(frame[1:])
