"""Every other way in, on a small and a large input, and on streams of many shapes."""

from collections.abc import Iterator

from benchmarks.speed.plan import Plan
from benchmarks.speed.servers import Servers
from benchmarks.speed.table import Table
from benchmarks.speed.ways import commands, estimator, options, page

STREAMS = ["sms", "banking77", "adult", "thucnews", "splice", "floats", "nested", "classes1000"]
WAYS = {
    "start": commands.start,
    "pipe": commands.pipe,
    "evaluate": commands.evaluate,
    "send-tail": commands.send_and_tail,
    "estimator": estimator.one_at_a_time,
    "page": page.classify,
    "remember-avro": options.remember_and_avro,
}


def measure(servers: Servers, plan: Plan) -> Iterator[Table]:
    workloads = plan.workloads_or(STREAMS, [50])
    for name in plan.among(WAYS):
        yield WAYS[name](servers, workloads, plan.events or 100_000, plan.cap)
