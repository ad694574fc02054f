"""The reply that the page asks for every second."""

import time

from msgspec import Struct

from streambayes.core.names import unescape
from streambayes.core.quality import Point, Quality, quality_of, timeline
from streambayes.core.snapshot import Snapshot
from streambayes.ui.follower import State, Status

_MOST_CONFUSION_CELLS = 10_000


class Figures(Struct):
    totals: dict[str, int]
    classes: list[tuple[str, int]]  # each with its events, the largest first
    quality: Quality
    timeline: list[Point]


class Overview(Struct):
    model: str
    status: Status
    message: str
    time: float
    figures: Figures | None


def overview_of(model: str, state: State, seconds: int) -> Overview:
    figures = _figures(state.mirror.sums, seconds) if state.mirror else None
    return Overview(model, state.status, state.message, time.time(), figures)


def _figures(sums: Snapshot, seconds: int) -> Figures:
    quality, points = quality_of(sums.totals, sums.confusion), timeline(sums.history)
    del quality.confusion[_MOST_CONFUSION_CELLS:]
    classes = [(unescape(name), events) for name, events in sums.classes.items() if events]
    return Figures(
        totals={
            name: sums.totals.get(name, 0)
            for name in ("records", "labels", "predictions", "abstentions", "dead_letters")
        },
        classes=sorted(classes, key=lambda each: (-each[1], each[0])),
        quality=quality,
        timeline=[point for point in points if point.time >= points[-1].time - seconds],
    )
