"""The worker with `remember` on, and on Avro, beside the same worker on plain JSON."""

import io
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import fastavro

from benchmarks.speed.generated import Event
from benchmarks.speed.race import Course, lay_out, race
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table

_SCALAR = ["null", "boolean", "long", "double", "string"]


def remember_and_avro(servers: Servers, workloads: list[Workload], events: int, cap: float) -> Table:
    table = Table(f"Thousands of events a second through one worker on confluent-kafka, up to {events:,} events")
    plain = [lay_out(servers, workload, events) for workload in workloads]
    schemas = [_schema(workload.rows[0] | {"id": 0}, "Event") for workload in workloads]
    avro = [_as_avro(servers, course, schemas, number) for number, course in enumerate(plain)]
    with _registry(schemas) as url:
        for title, courses, settings in [
            ("JSON", plain, {}),
            ("JSON, remember = 7d", plain, {"remember": "7d"}),
            ("Avro", avro, {"schema_registry": {"url": url}}),
        ]:
            runs = race(servers, "streambayes-confluent", courses, cap, settings)
            table.runs += [run | {"input": title} for run in runs]
            table.add({"input": title} | {run["workload"]: run["rate"] / 1000 for run in runs})
    table.notes.append("The Schema Registry is a local stand-in, which is asked once for each schema.")
    return table


def _schema(value: Event | list[Any] | object, name: str) -> Any:
    if isinstance(value, dict):
        fields = [{"name": key, "type": _schema(inner, f"{name}_{key}")} for key, inner in value.items()]
        return {"type": "record", "name": name, "fields": fields}
    return {"type": "array", "items": _SCALAR} if isinstance(value, list) else _SCALAR


def _as_avro(servers: Servers, plain: Course, schemas: list[Any], number: int) -> Course:
    schema, frame = fastavro.parse_schema(schemas[number]), b"\0" + (number + 1).to_bytes(4)

    def framed(event: Event) -> bytes:
        fastavro.schemaless_writer(body := io.BytesIO(), schema, event)
        return frame + body.getvalue()

    course = replace(plain, topic=servers.topic())
    servers.fill(course.topic, map(framed, plain.workload.events(plain.events)))
    return course


@contextmanager
def _registry(schemas: list[Any]) -> Iterator[str]:
    """Serves /schemas/ids/N, counting from 1."""

    class StandIn(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            schema = schemas[int(self.path.partition("?")[0].rpartition("/")[2]) - 1]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"schema": json.dumps(schema)}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
