"""Parts JSON objects into ids, labels and features."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from streambayes.core.decoding import Document, decode_all
from streambayes.core.features import Featurizer, check_level
from streambayes.core.names import LONGEST
from streambayes.core.values import text_of
from streambayes.errors import BadEvent
from streambayes.settings import ModelSettings

_ABSENT: Any = object()


@dataclass(slots=True)
class Events:
    """A batch's usable events as columns. Tombstones and deletions appear nowhere."""

    places: list[int] = field(default_factory=list)  # each event's index in the batch
    ids: list[Any] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    features: list[bytes] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)  # reasons, by place
    only_labels: bool = False  # from the label topic, where a null label retracts


class EventReader:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._remembers = settings.remember_ms > 0
        self.featurizer = Featurizer(settings.fields)

    def read(self, documents: Iterable[Document], ids: Sequence[Any] | None = None) -> Events:
        """Takes the documents apart, so they cannot be used again. `ids` come from keys or headers."""
        events = Events()
        root, id_field, label_field = self._settings.fields.root, self._settings.id_field, self._settings.label_field
        take_id, take_label, featurize = _taker(id_field), _taker(label_field), self.featurizer.features
        for place, document in enumerate(documents):
            try:
                event = document if type(document) is dict and not root else self.unwrap(document)
                if event is None:
                    continue
                event_id = take_id(event, id_field, None)
                if ids is not None:
                    event_id = ids[place]
                elif event_id is None and root:
                    event_id = take_id(document, id_field, None)  # CloudEvents keep theirs in the envelope
                if type(event_id) in (dict, list):
                    _check_depth(event_id, 2)
                label = take_label(event, label_field, None)
                if label is not None:
                    label = class_name(label)
                features = featurize(event)
                if not features and label is not None and not (self._remembers and has_id(event_id)):
                    raise BadEvent("the event has a label but no features; a late label needs an id and `remember`")
            except BadEvent as error:
                events.refused[place] = str(error)
                continue
            events.places.append(place)
            events.ids.append(event_id)
            events.labels.append(label)
            events.features.append(features)
        return events

    def read_labels(self, documents: Iterable[Document], ids: Sequence[Any] | None = None) -> Events:
        """Reads records of the label topic, inside the envelope if they have one."""
        events, settings = Events(only_labels=True), self._settings
        id_field = settings.label_topic_id_field or settings.id_field
        label_field = settings.label_topic_label_field or settings.label_field
        for place, document in enumerate(documents):
            try:
                if isinstance(document, BadEvent):
                    raise document
                record = document and take(dict(document), settings.fields.root, document)
                if record is None:
                    continue
                if not isinstance(record, dict):
                    raise BadEvent(f"{settings.fields.root} (fields.root) is not an object")
                event_id = take(record, id_field, None) if ids is None else ids[place]
                label = take(record, label_field, _ABSENT)
                if not has_id(event_id):
                    raise BadEvent(f"the label has no id in {id_field}; see label_topic_id_field")
                if label is _ABSENT:
                    raise BadEvent(f"the record has no field {label_field}; see label_topic_label_field")
                _check_depth(event_id, 2)
                events.labels.append(class_name(label))
            except BadEvent as error:
                events.refused[place] = str(error)
                continue
            events.places.append(place)
            events.ids.append(event_id)
            events.features.append(b"")
        return events

    def unwrap(self, document: Document) -> dict[str, Any] | None:
        """The event inside its envelope. None for a tombstone, or a null root such as Debezium's for a deleted row."""
        if isinstance(document, BadEvent):
            raise document
        root = self._settings.fields.root
        if document is None or not root:
            return document
        event = take(document, root, _ABSENT)
        if isinstance(event, str):  # some connectors embed the event as JSON text
            [event] = decode_all([event.encode()])
        if event is not None and not isinstance(event, dict):
            raise BadEvent(f"the record has no object at {root} (fields.root)")
        return event


def class_name(label: Any) -> str | None:
    if type(label) is not str:
        if isinstance(label, dict | list):
            raise BadEvent("the label is an object or a list; point label_field at a string, number or boolean")
        if label is None or (isinstance(label, float) and not math.isfinite(label)):
            return None
        label = text_of(label)
    if len(name := label.strip()) > LONGEST:
        raise BadEvent(f"the label is longer than {LONGEST} characters")
    return name or None


def has_id(event_id: Any) -> bool:
    return event_id is not None and event_id != "" and event_id == event_id  # NaN differs from itself


def take(event: dict[str, Any], path: str, default: Any) -> Any:
    """Removes and returns a field, whether its dots stand for nested objects or are part of a key."""
    if path in event:
        return event.pop(path)
    for dot in (index for index, character in enumerate(path) if character == "."):
        if isinstance(inner := event.get(path[:dot]), dict):
            inner = event[path[:dot]] = dict(inner)  # only the outermost object is ours to change
            if (value := take(inner, path[dot + 1 :], _ABSENT)) is not _ABSENT:
                return value
    return default


def _taker(path: str) -> Callable[[Any, str, Any], Any]:
    return take if "." in path else dict.pop


def _check_depth(value: Any, level: int) -> None:
    if isinstance(value, dict | list):
        check_level(level)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, level + 1)
