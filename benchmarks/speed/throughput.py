"""One worker on one partition with a backlog, beside its peers."""

import logging
from collections.abc import Iterator
from statistics import geometric_mean, mean

from benchmarks.speed.contestants import CONTESTANTS
from benchmarks.speed.plan import Plan
from benchmarks.speed.race import lay_out, race
from benchmarks.speed.servers import Servers
from benchmarks.speed.table import Table
from streambayes.errors import StreambayesError

log = logging.getLogger(__name__)


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    names, events = plan.among(CONTESTANTS), plan.events or 1_000_000
    workloads = plan.workloads_or(["sms", "banking77", "adult"], [10, 90])
    log.info("filling %d topics with %s events each", len(workloads), f"{events:,}")
    courses = [lay_out(servers, workload, events) for workload in workloads]
    log.info("warming the broker up")
    race(servers, "bare-confluent", courses[:2], plan.cap)

    table = Table("Thousands of events a second, one worker on one partition")
    for name in names:
        try:
            runs = race(servers, name, courses, plan.cap)
        except StreambayesError as error:
            table.failures.append(f"{name}: {error}")
            continue
        rates = {run["workload"]: run["rate"] / 1000 for run in runs}
        table.runs += runs
        table.add(
            {
                "worker": CONTESTANTS[name].title,
                "geometric mean": geometric_mean(rates.values()),
                "range": (min(rates.values()), max(rates.values())),
                **rates,
                "worker CPU, µs an event": mean(run["cpu"] / run["events"] * 1e6 for run in runs),
                "Redis CPU, µs an event": mean(run["redis_cpu"] / run["events"] * 1e6 for run in runs),
            }
        )
    table.notes.append(
        f"Each run takes {events:,} events, or as many as it can in {plan.cap:g} s. sms-10 is sms with 10% labeled. "
        "CPU is the mean over the workloads."
    )
    if short := dict.fromkeys(run["contestant"] for run in table.runs if run["seconds"] < 2):
        table.notes.append(f"Some runs took under 2 s, so raise --events or --cap for: {', '.join(short)}.")
    yield table
