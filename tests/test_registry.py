"""Against a local stand-in for the registry's REST API: no registry server is packaged for this suite to install."""

import base64
import io
import json
import random
import subprocess
import sys
import threading
import uuid
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import fastavro
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2, wrappers_pb2

from streambayes.errors import BadEvent, SettingsError, Unavailable
from streambayes.kafka.registry import Registry

GUID = uuid.UUID(int=7)
PLACE = {"type": "record", "name": "shop.Place", "fields": [{"name": "city", "type": "string"}]}
ORDER = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "label", "type": ["null", "string"], "default": "not valid for this union"},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "size", "type": {"type": "enum", "name": "Size", "symbols": ["S", "L"]}},
        {"name": "raw", "type": "bytes"},
        {"name": "share", "type": ["null", "float"]},
        {"name": "place", "type": ["null", "shop.Place"]},
        {"name": "tags", "type": {"type": "array", "items": "string"}},
    ],
}
CHAIN = {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}
PLACE_PROTO = """name: "place.proto" package: "shop" syntax: "proto3"
    message_type { name: "Place" field { name: "city_name" number: 1 type: TYPE_STRING } }"""
ORDER_PROTO = """name: "order.proto" package: "shop" syntax: "proto3"
    dependency: ["place.proto", "google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto"]
    enum_type { name: "Size" value { name: "S" number: 0 } value { name: "L" number: 1 } }
    message_type { name: "Order"
        field { name: "id" number: 1 type: TYPE_INT64 }
        field { name: "label" number: 2 type: TYPE_INT32 proto3_optional: true oneof_index: 0 }
        field { name: "size" number: 3 type_name: "Size" }
        field { name: "places" number: 4 type_name: "Place" label: LABEL_REPEATED }
        field { name: "at" number: 5 type_name: ".google.protobuf.Timestamp" }
        field { name: "gift" number: 6 type_name: ".google.protobuf.BoolValue" }
        field { name: "share" number: 7 type: TYPE_FLOAT }
        field { name: "stock" number: 8 type_name: "StockEntry" label: LABEL_REPEATED }
        field { name: "parts" number: 9 type_name: "Order" label: LABEL_REPEATED }
        oneof_decl { name: "_label" }
        nested_type { name: "StockEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type: TYPE_INT32 } } }
    message_type { name: "Outer" nested_type { name: "Inner" field { name: "x" number: 1 type: TYPE_BOOL } } }"""


def descriptor(text):
    return text_format.Parse(text, descriptor_pb2.FileDescriptorProto()).SerializeToString()


def avro(schema, **more):
    return {"schema": json.dumps(schema), **more}


def protobuf(text, **more):
    return {"schemaType": "PROTOBUF", "schema": base64.b64encode(descriptor(text)).decode(), **more}


def refers_to(name, subject):
    return [{"name": name, "subject": subject, "version": 1}]


SCHEMAS = {
    "/schemas/ids/1": avro(ORDER, references=refers_to("shop.Place", "place")),
    "/schemas/ids/2": protobuf(ORDER_PROTO, references=refers_to("place.proto", "place-proto")),
    "/schemas/ids/3": {"schemaType": "JSON", "schema": "{}"},
    "/schemas/ids/4": avro("string"),
    "/schemas/ids/5": avro(CHAIN),
    "/schemas/ids/6": avro({"type": "array", "items": "null"}),
    "/schemas/ids/7": avro(ORDER, references=refers_to("shop.Place", "gone")),
    "/schemas/ids/8": avro({"type": "bytes", "logicalType": "decimal", "precision": 9}),
    "/schemas/ids/9": avro({"type": "array", "items": "shop.Place"}, references=refers_to("shop.Place", "place")),
    f"/schemas/guids/{GUID}": avro(PLACE),
    "/subjects/place/versions/1": avro(PLACE),
    "/subjects/place-proto/versions/1": protobuf(PLACE_PROTO),
}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlparse(self.path)
        self.server.requests.append(url.path)
        status, reply = 200, SCHEMAS.get(url.path)
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:hunter2").decode():
            status, reply = 401, {"error_code": 401}
        elif self.server.fails_with:
            status, reply = self.server.fails_with, {"error_code": self.server.fails_with}
        elif reply is None:
            status, reply = 404, {"error_code": 40403}
        elif reply.get("schemaType") == "PROTOBUF" and parse_qs(url.query).get("format") != ["serialized"]:
            reply = reply | {"schema": 'syntax = "proto3";'}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.fails_with, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def registry(server):
    return Registry({"url": server.url, "basic.auth.user.info": "me:hunter2", "timeout": "2"})


def frame(schema_id):
    return b"\0" + schema_id.to_bytes(4)


def avro_order():
    named, body = {}, io.BytesIO()
    fastavro.parse_schema(PLACE, named)
    schema = ORDER | {"fields": [{"name": field["name"], "type": field["type"]} for field in ORDER["fields"]]}
    order = {"label": "gift", "price": Decimal("-12.50"), "at": datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)}
    order |= {"day": date(2024, 1, 2), "size": "L", "raw": b"\xff", "share": 0.15, "place": {"city": "Oslo"}}
    fastavro.schemaless_writer(body, fastavro.parse_schema(schema, named), order | {"tags": ["a"]})
    return frame(1) + body.getvalue()


def protobuf_order(**fields):
    pool = descriptor_pool.DescriptorPool()
    built_in = timestamp_pb2.DESCRIPTOR.serialized_pb, wrappers_pb2.DESCRIPTOR.serialized_pb
    for file in (*built_in, descriptor(PLACE_PROTO), descriptor(ORDER_PROTO)):
        pool.AddSerializedFile(file)
    order = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))(**fields)
    return frame(2) + b"\0" + order.SerializeToString()


FULL_ORDER = {
    **{"id": 2**60, "label": 0, "size": "L", "places": [{"city_name": "Oslo"}], "at": {"seconds": 60}},
    **{"gift": {"value": False}, "share": 0.15, "stock": {"a": 1}},
}


def decoded(registry, value, headers=None, is_key=False):
    return json.loads(registry.decode(value, "events", headers, is_key))


def test_avro_becomes_plain_json(registry):
    assert decoded(registry, avro_order()) == {
        **{"label": "gift", "price": -12.5, "at": "2024-01-02T03:04:05Z", "day": "2024-01-02", "size": "L"},
        **{"raw": "/w==", "share": 0.15, "place": {"city": "Oslo"}, "tags": ["a"]},
    }


def test_an_avro_schema_that_is_no_record_may_have_references(registry):
    assert decoded(registry, frame(9) + b"\x02\x08Oslo\0") == [{"city": "Oslo"}]


def test_protobuf_becomes_plain_json(registry):
    expected = FULL_ORDER | {"at": "1970-01-01T00:01:00Z", "gift": False, "parts": []}
    assert decoded(registry, protobuf_order(**FULL_ORDER)) == expected


def test_protobuf_zeros_are_present_but_an_unset_optional_label_is_absent(registry):
    expected = {"id": 0, "size": "S", "places": [], "share": 0, "stock": {}, "parts": []}
    assert decoded(registry, protobuf_order()) == expected


def test_the_message_path_picks_a_nested_message(registry):
    assert decoded(registry, frame(2) + b"\x04\x02\x00" + b"\x08\x01") == {"x": True}


def test_json_schema_loses_its_frame(registry):
    assert decoded(registry, frame(3) + b'{"a": 1}') == {"a": 1}


def test_the_schema_may_be_named_in_a_header(registry):
    assert decoded(registry, b"\x08Oslo", [("__value_schema_id", b"\1" + GUID.bytes)]) == {"city": "Oslo"}
    assert decoded(registry, b"\x08\x05", [("__value_schema_id", frame(2) + b"\0")])["id"] == 5


def test_a_key_has_its_own_header(registry):
    headers = [("__value_schema_id", frame(1)), ("__key_schema_id", frame(4))]
    assert decoded(registry, b"\x04q1", headers, is_key=True) == "q1"


@pytest.mark.parametrize(("value", "is_key"), [(b'{"a": 1}', False), (b"", False), ((5).to_bytes(8), True)])
def test_unframed_records_come_back_as_they_are(registry, server, value, is_key):
    assert registry.decode(value, "events", [("trace", None)], is_key) == value
    assert not server.requests


def test_a_schema_is_fetched_once(registry, server):
    for _ in range(3):
        decoded(registry, frame(4) + b"\x02a")
    assert server.requests == ["/schemas/ids/4"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (frame(99) + b"secret", "no schema 99"),
        (frame(2**32 - 1), "no schema 4294967295"),
        (frame(7) + b"secret", "lacks gone"),
        (b"\0\0", "ends inside"),
        (frame(4) + b"\x20secret", "does not fit schema 4"),
        (frame(4) + b"\x02secret", "does not fit schema 4"),
        (frame(2) + b"\x02\x01", "does not fit schema 2"),
        (frame(4) + b"\xfe" + b"\xff" * 7 + b"\x7f", "does not fit"),
        (frame(6) + b"\xfe" + b"\xff" * 7 + b"\x7f\0", "does not fit"),
        (frame(8) + b"\x80\x89\x7a" + b"\x11" * 1_000_000, "does not fit"),
        (frame(5) + b"\x02" * 1_000_000 + b"\0", "does not fit"),
        (frame(2) + b"\0" + b"\x4a\0" * 500_000, "over the limit"),
    ],
    ids=lambda value: value[:8].hex() if isinstance(value, bytes) else "",
)
def test_a_bad_record_is_named_without_its_contents(registry, value, cause):
    with pytest.raises(BadEvent, match=cause) as raised:
        decoded(registry, value)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("good", [avro_order(), protobuf_order(**FULL_ORDER)], ids=["avro", "protobuf"])
def test_damaged_bodies_give_json_or_a_refusal(registry, good):
    chance, survivors = random.Random(1), []
    for _ in range(5000):
        start = chance.randrange(5, len(good))
        noise = chance.choice([chance.randbytes(chance.randrange(4)), b"\xff" * chance.randrange(12)])
        with suppress(BadEvent):
            survivors.append(decoded(registry, good[:start] + noise + good[start + chance.randrange(3) :]))
    assert 0 < len(survivors) < 5000
    assert all(isinstance(event, dict) for event in survivors)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_failing_registry_refuses_no_record(registry, server, status):
    server.fails_with = status
    with pytest.raises(Unavailable, match=f"HTTP {status}"):
        decoded(registry, frame(4) + b"\x02a")
    server.fails_with = None
    assert decoded(registry, frame(4) + b"\x02a") == "a"


def test_a_registry_that_is_down_is_unavailable(registry, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(Unavailable, match="no answer"):
        decoded(registry, frame(4) + b"\x02a")


def test_a_wrong_password_is_named_but_not_shown(server):
    with pytest.raises(Unavailable, match="credentials") as raised:
        decoded(Registry({"url": server.url.replace("//", "//me:wrong-one@")}), frame(4))
    assert "wrong-one" not in str(raised.value)


@pytest.mark.parametrize(
    ("properties", "cause"),
    [({}, "needs a url"), ({"url": "me:hunter2@host"}, "must start with"), ({"url": "http://a", "x.y": "1"}, "x.y")],
)
def test_bad_properties_are_a_settings_error(properties, cause):
    with pytest.raises(SettingsError, match=cause) as raised:
        Registry(properties)
    assert "hunter2" not in str(raised.value)


def test_a_missing_extra_is_named():
    program = (
        "import sys; sys.modules['confluent_kafka'] = None\n"
        "from streambayes.kafka.registry import Registry; Registry({'url': 'http://a'})"
    )
    assert ".[registry]" in subprocess.run([sys.executable, "-c", program], capture_output=True).stderr.decode()
