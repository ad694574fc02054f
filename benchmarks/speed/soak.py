"""Memory and accuracy when every event brings values that never come again."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import msgspec

from benchmarks.speed.crew import new_crew
from benchmarks.speed.generated import Event
from benchmarks.speed.plan import CLIENTS, Plan
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table
from streambayes.local import LocalRedis


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    client, events = plan.among(CLIENTS)[0], plan.events or 5_000_000
    table = Table(f"{events:,} labeled events through one worker on {client}")
    for workload in plan.workloads_or(["banking77"], [100]):
        for kind, stream in ("littered", _littered(workload, events)), ("clean", workload.events(events)):
            # Redis's peak cannot be reset, so each run has a server of its own.
            with LocalRedis() as store, new_crew(Servers(servers.bootstrap_servers, store.url), client) as crew:
                servers.fill(crew.topic, map(msgspec.json.encode, stream))
                start = time.monotonic()
                with crew.working():
                    crew.finish(events)
                    row = {
                        "workload": f"{workload}, {kind}",
                        "seconds": time.monotonic() - start,
                        "peak worker RSS, MB": _peak_rss(crew.workers[0].pid) / 1e6,
                        "peak Redis used_memory, MB": crew.servers.redis.info("memory")["used_memory_peak"] / 1e6,
                        "counts at the end": crew.servers.counts(crew.model),
                        "accuracy, %": crew.accuracy(),
                    }
            table.add(row)
    table.notes.append("A littered event has a unique `trace` field, and two unique words in its text.")
    yield table


def _littered(workload: Workload, events: int) -> Iterator[Event]:
    bits, field = Random(3).getrandbits, next(iter(workload.text_fields), "text")
    for event in workload.events(events):
        event[field] = f"ref{bits(64):x} {event.get(field, '')} tx{bits(64):x}"
        event["trace"] = f"{bits(128):032x}"
        yield event


def _peak_rss(pid: int) -> int:
    """Linux's own high-water mark: sampling would miss a brief peak."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
