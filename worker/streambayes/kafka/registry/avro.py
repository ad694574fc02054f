"""Avro bodies as JSON text."""

import io
import json
from collections.abc import Callable, Iterable
from typing import Any

import fastavro
from fastavro.read import LOGICAL_READERS

from streambayes.kafka.registry.numbers import decimal, single_precision, to_json

# Under a name of our own, so that other users of fastavro in this process are not affected.
_OURS = "streambayes"
_readers: dict[str, Any] = LOGICAL_READERS
_readers[f"float-{_OURS}"] = lambda number, *_: single_precision(number)
for _kind in ("bytes", "fixed"):
    _readers[f"{_kind}-{_OURS}"] = lambda unscaled, schema, _: decimal(unscaled, schema.get("scale", 0))


def avro_decoder(schema_text: str, references: Iterable[str]) -> Callable[[bytes], bytes]:
    named: dict[str, Any] = {}
    for reference in references:
        fastavro.parse_schema(_adapted(json.loads(reference)), named)
    # A record of one field has that field's bytes. fastavro keeps references only for records, not for unions.
    field = {"name": "event", "type": json.loads(schema_text)}
    schema = fastavro.parse_schema(_adapted({"type": "record", "name": "_Streambayes", "fields": [field]}), named)

    def decode(body: bytes) -> bytes:
        stream = io.BytesIO(body)
        record: Any = fastavro.schemaless_reader(stream, schema, None)
        if stream.tell() != len(body):
            raise ValueError("bytes are left over")
        return to_json(record["event"])

    return decode


def _adapted(schema: Any) -> Any:
    """With our readers for floats and decimals. Defaults go: reading needs none, and registries hold invalid ones."""
    if isinstance(schema, list):
        return [_adapted(branch) for branch in schema]
    if not isinstance(schema, dict):
        return {"type": "float", "logicalType": _OURS} if schema == "float" else schema
    if schema.get("type") == "float" or schema.get("logicalType") == "decimal":
        return schema | {"logicalType": _OURS}
    adapted = schema | {part: _adapted(schema[part]) for part in ("items", "values") if part in schema}
    if "fields" in schema:
        adapted["fields"] = [{"name": field["name"], "type": _adapted(field["type"])} for field in schema["fields"]]
    return adapted
