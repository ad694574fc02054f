"""How much the order of the labels matters, on a fifth of the stream that is held out."""

import random
from collections import Counter
from operator import itemgetter

from benchmarks.accuracy.ours import held_out_accuracy
from benchmarks.accuracy.streams import Event

_BURST = 500
_LAST_RUN = 200


def accuracy_by_order(events: list[Event], seed: int) -> dict[str, float]:
    chance = random.Random(seed)
    shuffled = chance.sample(events, len(events))
    held_out, training = shuffled[: len(events) // 5], shuffled[len(events) // 5 :]
    orders = {
        "shuffled": training,
        "sorted": sorted(training, key=itemgetter("label")),
        "bursts": _in_bursts(training, chance),
        "last run": _ending_in_a_run(training),
    }
    accuracies = {name: held_out_accuracy(order, held_out) for name, order in orders.items()}
    return accuracies | {"textbook": held_out_accuracy(training, held_out, scoring="textbook")}


def _in_bursts(events: list[Event], chance: random.Random) -> list[Event]:
    by_label: dict[str, list[Event]] = {}
    for event in events:
        by_label.setdefault(event["label"], []).append(event)
    bursts = [each[start : start + _BURST] for each in by_label.values() for start in range(0, len(each), _BURST)]
    chance.shuffle(bursts)
    return [event for burst in bursts for event in burst]


def _ending_in_a_run(events: list[Event]) -> list[Event]:
    """Of the second largest class, since a run of the largest would mislead a model less."""
    label = Counter(event["label"] for event in events).most_common(2)[-1][0]
    last = set([index for index, event in enumerate(events) if event["label"] == label][-_LAST_RUN:])
    return [events[index] for index in sorted(range(len(events)), key=last.__contains__)]
