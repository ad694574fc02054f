"""Two classes swap meaning late in a long stream: how soon is that reported, and how soon is it learned?"""

import random
from collections import Counter

import numpy as np

from benchmarks.accuracy.ours import prequential_tests
from benchmarks.accuracy.streams import Event
from streambayes.core.drift import DriftWatch

SWAP_AT = 200_000
HALF_LIFE = 5000
_AFTER = 20_000
_WINDOW = 2000


def swap_figures(events: list[Event], seed: int) -> dict[str, float | None]:
    """Draws from the stream with replacement, and swaps its two largest classes."""
    (one, _), (other, _) = Counter(event["label"] for event in events).most_common(2)
    swapped = {one: other, other: one}
    drawn = random.Random(seed).choices(events, k=SWAP_AT + _AFTER)
    drawn[SWAP_AT:] = [event | {"label": swapped.get(event["label"], event["label"])} for event in drawn[SWAP_AT:]]

    lasting, fading = prequential_tests(drawn), prequential_tests(drawn, half_life=HALF_LIFE)
    reports = np.array(DriftWatch().drifts(lasting)) + 1 - SWAP_AT
    return {
        "false alarms": int((reports <= 0).sum()),
        "reports": int((reports > 0).sum()),
        "delay": min(reports[reports > 0].tolist(), default=None),
        "before": 100 - 100 * fading.are_wrong[SWAP_AT - _AFTER : SWAP_AT].mean(),
        "after": 100 - 100 * fading.are_wrong[-_WINDOW:].mean(),
        "after, no half_life": 100 - 100 * lasting.are_wrong[-_WINDOW:].mean(),
    }
