"""Protobuf bodies as JSON text, from the schema's descriptor alone.

Protobuf's own JSON mapping is slower, and writes 64-bit numbers as strings, which would change an id's type.
"""

import base64
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from operator import attrgetter, methodcaller
from typing import Any

from confluent_kafka.schema_registry.common.protobuf import _init_pool as add_built_in_files
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from streambayes.errors import BadEvent
from streambayes.kafka.registry.numbers import decimal, single_precision, to_json

Convert = Callable[[Any], Any]

_MOST_FIELDS = 200_000  # more than 1 MiB of JSON holds
_WRAPPERS = ("Double", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_WELL_KNOWN: dict[str, Convert] = {
    **{f"google.protobuf.{name}Value": attrgetter("value") for name in _WRAPPERS},
    **{f"google.protobuf.{name}": methodcaller("ToJsonString") for name in ("Timestamp", "Duration")},
    **{f"google.protobuf.{name}": MessageToDict for name in ("Struct", "Value", "ListValue")},
    "google.protobuf.FloatValue": lambda message: single_precision(message.value),
    "confluent.type.Decimal": lambda message: decimal(message.value, message.scale),
}


def is_built_in(file_name: str) -> bool:
    return file_name.startswith(("confluent/", "google/protobuf/", "google/type/"))


def protobuf_decoder(descriptor: str, references: Mapping[str, str]) -> Callable[[bytes], bytes]:
    pool = DescriptorPool()
    add_built_in_files(pool)
    for name, text in [*references.items(), ("(record)", descriptor)]:
        file = FileDescriptorProto.FromString(base64.b64decode(text))
        file.name = name
        pool.Add(file)
    converter = _Converter()

    @lru_cache(100)
    def reader(path: tuple[int, ...]) -> tuple[Convert, Convert]:
        names, messages = [file.package], file.message_type
        for index in path:
            names.append(messages[index].name)
            messages = messages[index].nested_type
        kind = pool.FindMessageTypeByName(".".join(filter(None, names)))
        return GetMessageClass(kind).FromString, converter.of_message(kind)

    def decode(body: bytes) -> bytes:
        path, start = ((0,), 1) if body[0] == 0 else _message_path(body)
        parse, convert = reader(path)
        converter.fields_left = _MOST_FIELDS
        return to_json(convert(parse(body[start:])))

    return decode


def _message_path(body: bytes) -> tuple[tuple[int, ...], int]:
    """Which of the file's messages this is, and where it starts: a count, then indexes, as zigzag varints."""
    numbers: list[int] = []
    number = shift = 0
    for position, byte in enumerate(body[:64], 1):
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            if number & 1:
                break
            numbers.append(number >> 1)
            number = shift = 0
            if len(numbers) > numbers[0]:
                return tuple(numbers[1:]), position
    raise ValueError("no message path")


class _Converter:
    """Makes plain values of messages. A field that tracks presence is left out if unset, and any other has its zero."""

    def __init__(self) -> None:
        self.fields_left = 0  # two bytes can stand for a whole message of zeros
        self._plan = cache(self._make_plan)

    def of_message(self, kind: Any) -> Convert:
        def convert(message: Any) -> dict[str, Any]:
            plan = self._plan(kind)  # looked up late, since a message may hold its own kind
            self.fields_left -= len(plan) + 1
            if self.fields_left < 0:
                raise BadEvent("as JSON, the event is over the limit of 1 MiB")
            return {
                name: change(getattr(message, name)) if change else getattr(message, name)
                for name, is_optional, change in plan
                if not is_optional or message.HasField(name)
            }

        return _WELL_KNOWN.get(kind.full_name, convert)

    def _make_plan(self, kind: Any) -> list[tuple[str, bool, Convert | None]]:
        return [(field.name, field.has_presence, self._of_field(field)) for field in kind.fields]

    def _of_field(self, field: Any) -> Convert | None:
        if field.message_type and field.message_type.GetOptions().map_entry:
            entry = self._of_item(field.message_type.fields_by_name["value"]) or (lambda value: value)
            return lambda table: {_key_text(key): entry(table[key]) for key in sorted(table)}
        item = self._of_item(field)
        if field.is_repeated:
            return (lambda items: list(map(item, items))) if item else list
        return item

    def _of_item(self, field: Any) -> Convert | None:
        if field.message_type:
            return self.of_message(field.message_type)
        if field.enum_type:
            names = {value.number: value.name for value in reversed(field.enum_type.values)}
            return lambda number: names.get(number, number)
        return single_precision if field.type == field.TYPE_FLOAT else None


def _key_text(key: str | int | bool) -> str:
    return key if isinstance(key, str) else str(key).lower()
