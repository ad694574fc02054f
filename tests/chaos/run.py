"""One chaos run: feed, break, measure, and audit."""

import random
import time
from pathlib import Path
from typing import NamedTuple

from tests.chaos.audit import audit
from tests.chaos.faults import KINDS, LOSING_DATA, schedule
from tests.chaos.rig import WORKERS, Broken, open_rig
from tests.chaos.workload import Workload
from tests.servers import command

_FLOW_SECONDS = 15  # about as long as the longest fault


class Options(NamedTuple):
    seed: int = 1
    events: int = 1_000_000
    faults: int = 52
    kinds: tuple[str, ...] = tuple(KINDS)
    client: str = "kafka-python"
    late_labels: bool = False
    without: str = "nothing"
    resume_within: float = 30


def run(options, folder: Path):
    """Prints a line for each fault, and returns what went wrong."""
    started, chance, problems, slowest = time.monotonic(), random.Random(options.seed), [], (0.0, "")
    kinds = schedule(options.kinds, options.faults, chance)
    share = options.events // (len(kinds) + 1)
    with open_rig(options, folder) as rig:
        workload = Workload(rig.kafka.bootstrap_servers, options.seed, options.late_labels)
        try:
            for _ in range(WORKERS):
                rig.start_worker()
            workload.send(options.events - share * len(kinds))
            rig.await_learned(workload.ends)
            for number, kind in enumerate(kinds, 1):
                rig.await_workers()
                rig.await_replicas()
                clock = time.strftime("%H:%M:%S")
                strike = _strike_while_idle if kind.endswith("-idle") else _strike_under_way
                behind = strike(rig, workload, KINDS[kind], share, chance)
                resumed, caught_up = _time_recovery(rig, workload, kind)
                print(
                    f"{clock} {number:3} {kind:23} {behind:6,} records under way; "
                    f"resumed in {resumed:4.1f} s, caught up in {caught_up:4.1f} s",
                    flush=True,
                )
                slowest = max(slowest, (resumed, kind))
                if resumed > options.resume_within:
                    problems.append(f"work resumed {resumed:.1f} s after fault {number}, {kind}")
            workload.flush()
            problems += audit(rig, workload)
        except Broken as error:
            problems.append(str(error))
    totals = workload.totals()
    print(
        f"{workload.events:,} events and {totals['records'] - workload.events:,} late labels, calling for "
        f"{totals['predictions']:,} predictions and {totals['dead_letters']:,} dead letters; {len(kinds)} faults; "
        f"slowest to resume: {slowest[0]:.1f} s, after {slowest[1]}; {time.monotonic() - started:.0f} s in all"
    )
    return problems


def _strike_under_way(rig, workload, fault, share, chance):
    """Returns how many records were sent but not yet learned as the fault began."""
    start, before = workload.events, rig.hash("offsets")
    with workload.flowing(share // 2, share / 2 / _FLOW_SECONDS):
        rig.wait("work to be under way", lambda: rig.hash("offsets") != before)
    workload.send(share // 3)
    with workload.flowing(max(start + share * 9 // 10 - workload.events, 0), share / 2 / _FLOW_SECONDS):
        time.sleep(chance.uniform(0, share / 100_000))  # somewhere in the work on that burst
        behind = -sum(rig.hash("offsets").values()) + sum(list(workload.ends.values()))
        fault(rig, chance)
    workload.send(start + share - workload.events)
    return behind


def _strike_while_idle(rig, workload, fault, share, chance):
    command(rig.redis.primary, "SAVE")
    workload.send(share)
    rig.await_learned(workload.ends)
    fault(rig, chance)
    return 0


def _time_recovery(rig, workload, kind):
    """Work has resumed when records sent after the fault are done, in every partition.

    After Redis lost data, which takes as long to learn again as there was of it, when every partition is on its way.
    """
    ended = time.monotonic()
    if kind in LOSING_DATA:
        left = rig.hash("offsets")
        rig.await_learned({name: min(left.get(name, 0) + 1, end) for name, end in workload.ends.items()})
    on_its_way = time.monotonic() - ended
    rig.await_learned(workload.ends)
    caught_up = time.monotonic() - ended
    return on_its_way if kind in LOSING_DATA else caught_up, caught_up
