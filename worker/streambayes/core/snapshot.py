"""A model at rest, shaped as Redis holds it. Names are escaped as they are there."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

_CLASS = "class:"
_NO_HASHES = ("counts", "lessons", "has_totals")
COUNTED = ("classes", "totals", "confusion")


@dataclass
class Snapshot:
    """A whole model, or just the entries that changed.

    In a change on its way to Redis, counts are increments and an empty text deletes its entry.
    In one that comes from Redis, counts are the new totals.
    """

    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by class, then by value
    classes: dict[str, int] = field(default_factory=dict)  # events by class
    totals: dict[str, int] = field(default_factory=dict)  # labels, predictions and the sums behind live quality
    confusion: dict[str, int] = field(default_factory=dict)  # by `label=prediction`
    history: dict[str, str] = field(default_factory=dict)  # earlier totals, with their times
    weights: dict[str, str] = field(default_factory=dict)  # `[weight,squares]` by value, bag, #prior or #bias=class
    reservoir: dict[str, str] = field(default_factory=dict)  # by slot: a class, then a line for each value
    remembered: dict[str, str] = field(default_factory=dict)  # by id
    progress: dict[str, str] = field(default_factory=dict)  # of upkeep, and of the current run of labels
    repairs: dict[str, str] = field(default_factory=dict)  # what was done, by when
    partitions: dict[str, str] = field(default_factory=dict)  # what tells a gap in each partition
    offsets: dict[str, str] = field(default_factory=dict)  # how far each partition is learned
    meta: dict[str, str] = field(default_factory=dict)  # the format, and the stored settings
    lessons: dict[str, str] = field(default_factory=dict)  # like the reservoir's; in the change stream, and in no hash
    has_totals: bool = False  # on its way to Redis too, `counts` are totals: they are quicker to store

    @classmethod
    def of(cls, hashes: Mapping[str, Any]) -> "Snapshot":
        """From some of the hashes other than the classes' own, by the end of their Redis keys."""
        return cls(**hashes)

    def hashes(self) -> dict[str, dict[str, Any]]:
        """By the end of their Redis keys."""
        others = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in _NO_HASHES}
        return {_CLASS + name: counts for name, counts in self.counts.items()} | others

    def hash(self, key: str) -> dict[str, Any]:
        if key.startswith(_CLASS):
            return self.counts.setdefault(key.removeprefix(_CLASS), {})
        return getattr(self, key)  # type: ignore[no-any-return]

    def update(self, later: "Snapshot") -> None:
        for key, entries in later.hashes().items():
            self.hash(key).update(entries)

    def apply(self, stored: "Snapshot") -> None:
        """Takes in a change that came from Redis."""
        self.update(stored)
        for key, entries in stored.hashes().items():
            own = self.hash(key)
            for name in [name for name, value in entries.items() if not value]:
                del own[name]
        self.counts = {name: counts for name, counts in self.counts.items() if counts}

    def __bool__(self) -> bool:
        return any(self.hashes().values())

    def change_to(self, target: "Snapshot") -> "Snapshot":
        """What to write to Redis so that this becomes the target."""
        change, before, after = Snapshot(), self.hashes(), target.hashes()
        for key in before | after:
            old, new, entries = before.get(key, {}), after.get(key, {}), change.hash(key)
            if old is new:
                continue
            if is_counted(key):
                entries.update({name: -count for name, count in old.items() if name not in new})
                entries.update({name: step for name, count in new.items() if (step := count - old.get(name, 0))})
            else:
                entries.update({name: "" for name in old if name not in new})
                entries.update({name: text for name, text in new.items() if text != old.get(name)})
        return change


def is_counted(key: str) -> bool:
    return key in COUNTED or key.startswith(_CLASS)


def class_key(name: str) -> str:
    return _CLASS + name
