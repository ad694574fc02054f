"""Endless made-up streams, each with a shape that costs a classifier something else."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from random import Random
from typing import Any

Event = dict[str, Any]
_WORDS = [f"w{number:x}" for number in range(10_000)]
_HAN = [chr(0x4E00 + number) for number in range(4000)]


def _text(random: Random, classes: int, length: int, words: list[str] = _WORDS, space: str = " ") -> Iterator[Event]:
    """Words follow Zipf's law. A third of a text's words come from a ranking of its class's own."""
    ranks, weights = range(len(words)), list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    while True:
        label, drawn = random.randrange(classes), random.choices(ranks, cum_weights=weights, k=length)
        drawn[::3] = [(rank + 97 * (label + 1)) % len(words) for rank in drawn[::3]]
        yield {"text": space.join([words[rank] for rank in drawn]), "label": f"class{label}"}


def _table(random: Random, categories: int = 0, wholes: int = 0, floats: int = 0) -> Iterator[Event]:
    while True:
        label = random.randrange(3)
        event: Event = {f"kind{n}": "abcdefgh"[int(random.random() * 6) + label] for n in range(categories)}
        event |= {f"count{n}": int(random.expovariate(1) * (label + 1) * 4**n) for n in range(wholes)}
        event |= {f"level{n}": random.gauss(label, 2) for n in range(floats)}
        yield event | {"label": f"class{label}"}


def _nested(random: Random) -> Iterator[Event]:
    for event in _text(random, classes=10, length=6):
        label = event["label"]
        user = {"plan": random.choice([label, "free"]), "place": {"city": f"city{random.randrange(500)}"}}
        order = {"total": round(random.expovariate(0.02), 2), "gift": random.random() < 0.1}
        tags = random.choices(_WORDS[:50], k=3)
        yield {"text": event["text"], "user": user, "order": order, "tags": tags, "label": label}


GENERATED: dict[str, Callable[[Random], Iterator[Event]]] = {
    "messages": partial(_text, classes=2, length=16),
    "intents": partial(_text, classes=77, length=12),
    "records": partial(_table, categories=8, wholes=6),
    "chinese": partial(_text, classes=10, length=20, words=_HAN, space=""),
    "wide": partial(_table, categories=60),
    "floats": partial(_table, floats=20),
    "nested": _nested,
    "classes1000": partial(_text, classes=1000, length=12),
}
STAND_INS = {"sms": "messages", "banking77": "intents", "adult": "records", "thucnews": "chinese", "splice": "wide"}
