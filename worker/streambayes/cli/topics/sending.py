"""Turning a file's lines into Kafka records, at a pace."""

import json
import time
from typing import Any

from streambayes.core.decoding import decode_all
from streambayes.core.events import has_id, take
from streambayes.core.values import text_of
from streambayes.errors import BadEvent
from streambayes.files import Lines
from streambayes.kafka.protocol import Headers, Outgoing
from streambayes.settings import ModelSettings, Settings, resolve


def for_label_topic(settings: ModelSettings) -> Settings:
    """Settings in which the label and the id have the paths that they have on the label topic."""
    label_field = settings.label_topic_label_field or settings.label_field
    id_field = settings.label_topic_id_field or settings.id_field
    return resolve({"label_field": label_field, "id_field": id_field}, settings.stored())


def records_of(
    lines: Lines, topic: str, settings: ModelSettings, largest: int
) -> tuple[Outgoing, list[tuple[int, str]]]:
    """The records, and the lines refused. The id is the key, so that an event and its label share a partition."""
    values: list[bytes] = []
    keys: list[bytes | None] = []
    headers: list[Headers | None] = []
    refused = list(lines.refused)
    for number, value, document in zip(lines.numbers, lines.values, decode_all(lines.values), strict=True):
        if document is None or isinstance(document, BadEvent):
            refused.append((number, str(document)))
            continue
        key = _key(document, settings)
        size = len(value) + len(key or b"")
        header = None
        if key and settings.id_from == "header":
            header, size = [(settings.id_field, key)], size + len(settings.id_field.encode()) + len(key)
        if size > largest:
            refused.append((number, f"the record has {size:,} bytes, and topic {topic} takes {largest:,}"))
            continue
        values.append(value)
        keys.append(key)
        headers.append(header)
    return Outgoing(topic, values, keys, headers), sorted(refused)


def _key(document: dict[str, Any], settings: ModelSettings) -> bytes | None:
    event_id = None
    if settings.fields.root:
        event = take(document, settings.fields.root, None)
        if isinstance(event, str):
            [event] = decode_all([event.encode()])
        if isinstance(event, dict):
            event_id = take(event, settings.id_field, None)
    if event_id is None:
        event_id = take(document, settings.id_field, None)
    if not has_id(event_id):
        return None
    return (json.dumps(event_id, sort_keys=True) if isinstance(event_id, dict | list) else text_of(event_id)).encode()


class Pace:
    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._due = time.monotonic()

    def wait_for(self, events: int) -> None:
        if self._rate:
            now = time.monotonic()
            time.sleep(max(0, self._due - now))
            self._due = max(self._due, now - 0.1) + events / self._rate  # a pause in the input earns no burst
