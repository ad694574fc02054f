"""Compares what Redis and Kafka hold with what the workload says they must."""

import json
from collections import Counter, defaultdict

from tests.chaos.rig import DEAD_LETTERS, OUTPUT, OUTPUT_PARTITIONS
from tests.kafka.topics import read


def audit(rig, workload):
    """Yields each difference in words."""
    for key, expected in workload.recount().items():
        found = rig.hash(key)
        if wrong := [name for name in expected.keys() | found.keys() if found.get(name) != expected.get(name)]:
            first = min(wrong)
            yield f"{len(wrong):,} wrong counts in {key}: {first} is {found.get(first, 0)}, not {expected[first]}"
    totals = rig.hash("totals")
    for name, expected in workload.totals().items():
        if totals.get(name, 0) != expected:
            yield f"the total of {name} is {totals.get(name, 0):,}, not {expected:,}"
    yield from _compare("predictions", _by_key(rig, OUTPUT, lambda value: json.loads(value)["id"]), workload.questions)
    yield from _compare("dead letters", _by_key(rig, DEAD_LETTERS, bytes), workload.broken)


def _by_key(rig, topic, identify):
    found = defaultdict(list)
    for message in read(rig.kafka.bootstrap_servers, topic, OUTPUT_PARTITIONS[topic]):
        found[message.key()].append(identify(message.value()))
    return found


def _compare(what, found, expected):
    faults = Counter()
    for key in found.keys() | expected.keys():
        got, wanted = found.get(key, []), expected.get(key, [])
        lost, extra = Counter(wanted) - Counter(got), Counter(got) - Counter(wanted)
        faults["were lost"] += lost.total()
        faults["were doubled or uncalled for"] += extra.total()
        if not lost and not extra:
            faults["were out of order for their key"] += sum(a != b for a, b in zip(got, wanted, strict=True))
    return [f"{count:,} {what} {how}" for how, count in faults.items() if count]
