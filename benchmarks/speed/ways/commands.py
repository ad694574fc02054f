"""Commands, timed from outside as a user would: start-up included."""

import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.speed.plan import CLIENTS
from benchmarks.speed.processes import STREAMBAYES, environment, scratch
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table
from benchmarks.speed.ways.rivals import progressive_validation_rate
from streambayes.errors import StreambayesError

SMALL = 100
_THREE_LINES = [b'{"text": "a b", "label": "x"}', b'{"text": "b c", "label": "y"}', b'{"text": "a b"}']
_NOTE = f"Seconds include start-up. A rate is the large input's events over its seconds. A small input has {SMALL}."


def start(*_: object) -> Table:
    table = Table("Start-up, once it has run before")
    with _file(_THREE_LINES) as path:
        for title, arguments in ("--help", ["--help"]), ("pipe on three lines", ["pipe", path]):
            seconds = [_timed(path, *arguments)[0] for _ in range(4)][1:]
            table.add({"command": title, "median of 3, s": median(seconds)})
    return table


def pipe(_servers: Servers, workloads: list[Workload], events: int, _cap: float) -> Table:
    table = Table(f"pipe, on {events:,} events", notes=[_NOTE])
    _compile()
    for workload in workloads:
        seconds = []
        for count in SMALL, events:
            owed: dict[int, str] = {}
            with _file(workload.values(count, owed)) as path:
                took, output = _timed(path, "pipe", path)
            _expect(output.count(b"\n"), len(owed), "pipe")
            seconds.append(took)
        table.add({"workload": str(workload)} | _columns(*seconds, events))
    return table


def evaluate(_servers: Servers, workloads: list[Workload], events: int, cap: float) -> Table:
    table = Table(f"evaluate, on {events:,} events, beside River's progressive_val_score with MultinomialNB")
    _compile()
    for workload in workloads:
        seconds = []
        for count in SMALL, events:
            with _file(replace(workload, percent=100).values(count)) as path:
                took, output = _timed(path, "evaluate", path, "--json")
            report = msgspec.json.decode(output)
            _expect(report["events"] + report["file"]["bad"], count, "evaluate")  # a text may have no words
            seconds.append(took)
        river, work = progressive_validation_rate(workload, events, cap), seconds[1] - seconds[0]
        beside = {"River, events a second": river, "times River": events / seconds[1] / river}
        beside["times River, less start-up"] = (events - SMALL) / work / river if work > 0.2 else None
        table.add({"stream": workload.stream} | _columns(*seconds, events) | beside)
    table.notes += [_NOTE, f"River's start-up is left out, and it stops after {cap:g} s."]
    return table


def send_and_tail(servers: Servers, workloads: list[Workload], events: int, _cap: float) -> Table:
    table = Table(f"send, and tail of the same {events:,} records", notes=[_NOTE])
    for workload in workloads:
        with _file(workload.values(SMALL)) as small, _file(workload.values(events)) as large:
            for client in CLIENTS:
                flags, sends, tails = (
                    ["--bootstrap-servers", servers.bootstrap_servers, "--kafka-client", client],
                    [],
                    [],
                )
                for path, count in (small, SMALL), (large, events):
                    topic = servers.topic()
                    sends.append(_timed(path, "send", path, "--input-topic", topic, *flags)[0])
                    took, output = _timed(
                        path, "tail", "--output-topic", topic, "--from-beginning", "--until-idle", *flags
                    )
                    _expect(output.count(b"\n"), count, "send and tail")
                    tails.append(took)
                    servers.drop(topic)
                for command, seconds in ("send", sends), ("tail", tails):
                    table.add(
                        {"command": command, "client": client, "stream": workload.stream} | _columns(*seconds, events)
                    )
    table.rows.sort(key=lambda row: (row["command"], row["client"]))
    return table


@contextmanager
def _file(lines: Iterable[bytes]) -> Iterator[Path]:
    with scratch() as folder:
        (path := folder / "events.jsonl").write_bytes(b"\n".join(lines) + b"\n")
        yield path


def _timed(beside: Path, *arguments: str | Path) -> tuple[float, bytes]:
    begun = time.perf_counter()
    done = subprocess.run([*STREAMBAYES, *arguments], capture_output=True, env=environment(), cwd=beside.parent)
    if done.returncode:
        raise StreambayesError(f"{arguments[0]} failed: {done.stderr.decode()[-1000:]}")
    return time.perf_counter() - begun, done.stdout


def _compile() -> None:
    with _file(_THREE_LINES) as path:
        _timed(path, "pipe", path)


def _expect(found: int, expected: int, command: str) -> None:
    if found != expected:
        raise StreambayesError(f"{command} gave {found:,} events, not {expected:,}")


def _columns(small: float, large: float, events: int) -> dict[str, float]:
    return {"small, s": small, "large, s": large, "events a second": events / large}
