"""A model's totals at earlier times, kept in two rings of slots so that they take bounded room."""

from collections.abc import Mapping

import msgspec

_RINGS = ((2, 900), (600, 1008))  # seconds a slot, and slots: half an hour closely, and a week roughly


def entries(totals: Mapping[str, int], now: float) -> dict[str, str]:
    """What to write to a snapshot's `history`."""
    point = msgspec.json.encode({"time": round(now, 3), **totals}).decode()
    return {f"{seconds}s:{int(now // seconds) % slots}": point for seconds, slots in _RINGS}


def points(history: Mapping[str, str]) -> list[dict[str, float]]:
    """The totals, each with its `time`, from the oldest on."""
    decoded = (msgspec.json.decode(text, type=dict[str, int | float]) for text in set(history.values()))
    return sorted(decoded, key=lambda point: point["time"])
