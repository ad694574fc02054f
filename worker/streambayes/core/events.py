"""Parts JSON objects into ids, labels and features."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, repeat
from types import NoneType
from typing import Any

from streambayes.core.columns import ColumnDecoder
from streambayes.core.decoding import Document, Value, decode_all
from streambayes.core.features import Featurizer, check_level
from streambayes.core.names import LONGEST
from streambayes.core.picking import pick
from streambayes.core.values import text_of
from streambayes.errors import BadEvent
from streambayes.settings import ModelSettings

_ABSENT: Any = object()


@dataclass(slots=True)
class Events:
    """A batch's usable events as columns. Tombstones and deletions appear nowhere."""

    places: Sequence[int] = range(0)  # each event's index in the batch
    ids: list[Any] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    features: list[bytes] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)  # reasons, by place
    only_labels: bool = False  # from the label topic, where a null label retracts

    def each(self, function: Callable[[Any], Any], column: Iterable[Any]) -> list[Any]:
        """Maps a column. An event for which the function raises `BadEvent` is noted as refused, and gets None."""
        results = []
        for place, item in zip(self.places, column, strict=True):
            try:
                results.append(function(item))
            except BadEvent as error:
                self.refused.setdefault(place, str(error))
                results.append(None)
        return results

    def extend(self, later: "Events", start: int) -> None:
        """Adds the events of the records from `start` on."""
        if self.places == range(start) and isinstance(later.places, range):
            self.places = range(start + len(later.places))
        else:
            self.places = [*self.places, *map(start.__add__, later.places)]
        self.ids += later.ids
        self.labels += later.labels
        self.features += later.features
        self.refused.update((start + place, reason) for place, reason in later.refused.items())

    def after(self, records: int) -> "Events":
        """Those past the batch's first records, with places counted from there."""
        first = bisect_left(self.places, records)
        places = [place - records for place in self.places[first:]]
        refused = {place - records: reason for place, reason in self.refused.items() if place >= records}
        return Events(places, self.ids[first:], self.labels[first:], self.features[first:], refused, self.only_labels)

    def drop_refused(self) -> None:
        if self.refused:
            is_kept = [place not in self.refused for place in self.places]
            columns: tuple[Sequence[Any], ...] = self.places, self.ids, self.labels, self.features
            self.places, self.ids, self.labels, self.features = (list(compress(each, is_kept)) for each in columns)


class EventReader:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._remembers = settings.remember_ms > 0
        self._is_flat = not settings.fields.root and "." not in settings.id_field + settings.label_field
        self._decoder = ColumnDecoder()
        self.featurizer = Featurizer(settings.fields)

    def read_values(self, values: Sequence[Value], ids: Sequence[Any] | None = None) -> Events:
        """The same as `read` of their documents, and twice as fast while they keep to the same keys."""
        if columns := self._decoder.decode(values):
            events, absent = Events(range(len(values))), [None] * len(values)
            own_fields = self._settings.id_field, self._settings.label_field
            own_ids, labels = (columns.values.pop(name, absent) for name in own_fields)
            events.ids = list(own_ids if ids is None else ids)
            with suppress(BadEvent):
                events.features = self.featurizer.features_of_columns(columns, len(values))
                return self._checked(events, labels, columns.odd.isdisjoint(own_fields))
        documents = decode_all(values)
        if self._is_flat:
            self._decoder.expect(documents)
        return self.read(documents, ids)

    def read(self, documents: Sequence[Document], ids: Sequence[Any] | None = None) -> Events:
        """Takes the documents apart, so they cannot be used again. `ids` come from keys or headers.

        It works a column at a time, and goes one by one only through a column in which something is odd.
        """
        settings, events = self._settings, Events(range(len(documents)))
        objects: Sequence[Any] = documents
        if settings.fields.root or set(map(type, documents)) != {dict}:
            objects = events.each(self.unwrap, documents)
            events.places = [place for place, each in enumerate(objects) if each is not None]
            objects = [objects[place] for place in events.places]

        events.ids = _take_all(objects, settings.id_field)
        if ids is not None:
            events.ids = [ids[place] for place in events.places]
        elif settings.fields.root:  # CloudEvents keep theirs in the envelope
            outer = _take_all([documents[place] for place in events.places], settings.id_field)
            events.ids = [theirs if own is None else own for own, theirs in zip(events.ids, outer, strict=True)]
        labels = _take_all(objects, settings.label_field)
        try:
            events.features = self.featurizer.features_of_all(objects)
        except BadEvent:
            events.features = events.each(self.featurizer.features, objects)
        return self._checked(events, labels)

    def _checked(self, events: Events, labels: Sequence[Any], is_simple: bool = False) -> Events:
        """`is_simple` says that ids and labels are only strings, numbers and None."""
        if not is_simple and not set(map(type, events.ids)).isdisjoint((dict, list)):
            events.each(_check_depth, events.ids)
        try:
            if not is_simple and len(set(map(type, labels)) - {NoneType}) > 1:  # as keys, 1 and True would be one
                raise TypeError
            events.labels = list(pick({label: class_name(label) for label in set(labels)}, labels))
        except (TypeError, BadEvent):
            events.labels = events.each(class_name, labels)
        if not all(events.features):
            events.each(self._check_lesson, zip(events.ids, events.labels, events.features, strict=True))
        events.drop_refused()
        return events

    def _check_lesson(self, event: tuple[Any, str | None, bytes]) -> None:
        event_id, label, features = event
        if label is not None and not features and not (self._remembers and has_id(event_id)):
            raise BadEvent("the event has a label but no features; a late label needs an id and `remember`")

    def read_labels(self, documents: Iterable[Document], ids: Sequence[Any] | None = None) -> Events:
        """Reads records of the label topic, inside the envelope if they have one."""
        places: list[int] = []
        events, settings = Events(places, only_labels=True), self._settings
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
                _check_depth(event_id)
                events.labels.append(class_name(label))
            except BadEvent as error:
                events.refused[place] = str(error)
                continue
            places.append(place)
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


def _take_all(events: Sequence[Any], path: str) -> list[Any]:
    remove: Callable[[Any, str, None], Any] = take if "." in path else dict.pop
    return list(map(remove, events, repeat(path), repeat(None)))


def _check_depth(value: Any, level: int = 2) -> None:
    if isinstance(value, dict | list):
        check_level(level)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, level + 1)
