"""Kafka records as the classifier takes them."""

from collections.abc import Sequence
from typing import Any

import msgspec

from streambayes.core.classifier import Batch
from streambayes.core.decoding import Value
from streambayes.core.events import take
from streambayes.errors import BadEvent
from streambayes.kafka.letters import is_resent_for_another
from streambayes.kafka.protocol import Records
from streambayes.settings import Settings


class Intake:
    def __init__(self, settings: Settings) -> None:
        self._registry = None
        if settings.schema_registry:
            from streambayes.kafka.registry import Registry

            self._registry = Registry(settings.schema_registry)

    def batch(self, records: Records, settings: Settings) -> Batch:
        topic, number = records.partition
        only_labels, values, ids = topic == settings.label_topic, self._decoded(records, is_key=False), None
        if any(records.headers):
            is_passed_over = (is_resent_for_another(headers, topic, settings.model) for headers in records.headers)
            values = [None if passed else value for passed, value in zip(is_passed_over, values, strict=True)]
        id_field = (only_labels and settings.label_topic_id_field) or settings.id_field
        if settings.id_from == "key":
            ids = [_id_in(key, id_field) for key in self._decoded(records, is_key=True)]
        elif settings.id_from == "header":
            ids = [_id_in(dict(headers or ()).get(id_field), id_field) for headers in records.headers]
        timestamps = records.timestamps if settings.remember_ms else None
        return Batch(topic, number, records.offsets, values, timestamps, ids, only_labels)

    def _decoded(self, records: Records, is_key: bool) -> Sequence[Value]:
        raws = records.keys if is_key else records.values
        if not self._registry:
            return raws
        decoded: list[Value] = []
        for raw, headers in zip(raws, records.headers, strict=True):
            try:
                decoded.append(raw and self._registry.decode(raw, records.partition.topic, headers, is_key))
            except BadEvent as error:
                decoded.append(raw if is_key else error)  # a binary key may just happen to start like a frame
        return decoded


def _id_in(raw: Value, id_field: str) -> Any:
    """A key or header is the id itself, or JSON that holds it, as Debezium's keys do. A binary one is given in hex."""
    if not raw or isinstance(raw, BadEvent):
        return None
    if raw[0] in b'{"':
        try:
            key = msgspec.json.decode(raw)
            inner = key.get("payload", key) if isinstance(key, dict) else key
            found = take(inner, id_field, None) if isinstance(inner, dict) else inner
            if isinstance(found, str | int | float):
                return found
        except (ValueError, RecursionError):
            pass
    text = raw.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else raw.hex()
