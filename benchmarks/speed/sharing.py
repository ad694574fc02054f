"""What it costs in accuracy that workers hear of each other's labels a moment late."""

import json
import subprocess
from collections.abc import Iterator

from benchmarks.speed.crew import new_crew
from benchmarks.speed.plan import CLIENTS, Plan
from benchmarks.speed.processes import STREAMBAYES, environment, scratch
from benchmarks.speed.servers import Servers
from benchmarks.speed.table import Table

RATE = 2000


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    client = plan.among(CLIENTS)[0]
    table = Table(f"Live accuracy in percent, at {RATE:,} labeled events a second on {client}")
    for workload in plan.workloads_or(["banking77", "adult"], [100]):
        values = list(workload.values(plan.events or len(workload.rows)))
        row = {"stream": workload.stream, "events": len(values), "evaluate": _evaluated(values)}
        for column, workers in ("one worker", 1), ("three workers", 3):
            with new_crew(servers, client, partitions=workers) as crew, crew.working(workers):
                crew.feed([b'{"warm": "up"}'] * workers)  # unlabeled, so it leaves the model empty
                crew.finish(len(servers.trickle(crew.topic, values, RATE)))
                row[column] = crew.accuracy()
        table.add(row)
    yield table


def _evaluated(values: list[bytes]) -> float:
    command = [*STREAMBAYES, "evaluate", "-", "--json"]
    with scratch() as folder:
        report = subprocess.check_output(command, input=b"\n".join(values), env=environment(), cwd=folder)
    return 100 * json.loads(report)["accuracy"]
