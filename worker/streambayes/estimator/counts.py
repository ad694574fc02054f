"""River's vectorizers make `{word: count}`. As fields, each word would be compared with nothing but itself."""

from collections.abc import Sequence
from math import ceil, inf
from typing import Any

from streambayes.core.names import escape, shorten

EVENTS_TO_TELL = 20
_MOST_REPEATS = 1000
_NUMBERS = frozenset({int, float})


def are_counts(events: Sequence[dict[str, Any]]) -> bool:
    """Counts are above zero, mostly 1 (or less, as TF-IDF), and under ever new keys."""
    values = [value for event in events for value in event.values()]
    if not all(type(value) in _NUMBERS and value > 0 for value in values):
        return False
    keys = {key for event in events for key in event}
    return len(keys) * len(events) >= 2 * len(values) and 2 * sum(value <= 1 for value in values) >= len(values)


def take_counts(event: dict[str, Any]) -> bytes:
    """Removes the numbers, and returns their keys as the features of one bag, each as often as it was counted."""
    lines = []
    for key in [key for key, value in event.items() if type(value) in _NUMBERS]:
        if 0 < (count := event.pop(key)) < inf:
            lines.append(f"words={escape(shorten(key))}\n" * min(ceil(count), _MOST_REPEATS))
    return "".join(lines).encode(errors="replace")
