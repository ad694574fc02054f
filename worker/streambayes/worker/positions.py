"""How far each partition is learned and published, and whether anything between the two is lost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from streambayes.core.snapshot import Snapshot
from streambayes.errors import Gap
from streambayes.kafka.protocol import Committed, Extent, Partition

_REMEDY = (
    "`streambayes reset --keep-counts` accepts the gap and goes on; "
    "`streambayes reset` learns again from what Kafka holds"
)


class Mark(msgspec.Struct, omit_defaults=True, kw_only=True):
    """Kept beside each offset, in Redis and in the group, so that either can tell what the other lost."""

    topic_id: str
    origin: int  # the model's first offset
    records: int | None = None  # read between the origin and this offset
    repair: str = ""  # in the group: the model's latest repair
    settings: dict[str, Any] = {}  # in the group: the stored settings that are not the defaults
    output: str = ""  # in the group: the topic that the predictions went to
    clock: int = 0  # in Redis: the last learned record's timestamp
    published: int | None = None  # in Redis, after a reset: where to publish from should the group have no offset
    void: int | None = None  # in Redis, after a reset: a group offset that truncation left past the end

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def parse(text: str) -> "Mark | None":
        try:
            return msgspec.json.decode(text, type=Mark)
        except msgspec.DecodeError:  # Kafka's own tools leave no note when they move a group
            return None


@dataclass
class Position:
    partition: Partition
    mark: Mark  # of `learned`
    learned: int  # records before this are in the worker's copy of the model
    published: int  # records before this have their prediction or dead letter, or it is on its way
    stored: int | None  # `learned` as Redis has it
    records_to_published: int | None = None  # what a replay must find
    found: Committed | None = None  # in the group, when this position was located

    def advance(self, offset: int, records: int) -> bool:
        """Passes this many records, which lie on one side of either position. Returns whether `published` moved."""
        if offset > self.learned:
            self.learned, self.mark.records = offset, (self.mark.records or 0) + records
        if self.records_to_published is not None and self.learned >= self.published:
            if (missing := self.records_to_published - (self.mark.records or 0)) > 0:
                raise Gap(
                    f"Redis lost part of the model, and compaction has since removed {missing:,} of the records before "
                    f"offset {self.published} of {self.partition}. {_REMEDY}"
                )
            self.records_to_published = None
        has_moved, self.published = offset > self.published, max(offset, self.published)
        return has_moved

    def committed(self, repair: str, settings: dict[str, Any], output: str) -> Committed:
        mark = self.mark
        records = mark.records if self.learned == self.published else self.records_to_published
        note = Mark(
            topic_id=mark.topic_id, origin=mark.origin, records=records, repair=repair, settings=settings, output=output
        )
        return Committed(self.published, str(note))


def locate(partition: Partition, extent: Extent, committed: Committed | None, model: Snapshot) -> Position:
    """Where to go on from. Raises `Gap` if Kafka cannot give the model what it lacks."""
    found, mark = committed, Mark.parse(model.partitions.get(str(partition), ""))
    note = Mark.parse(committed.note) if committed else None
    if note and note.topic_id != extent.topic_id:  # a deleted topic's offsets may outlive it for a moment
        committed = note = None
    if note and note.repair < model.progress.get("accepted", ""):
        note = None
    if committed and mark and committed.offset == mark.void and not note:
        committed = None
    if note:
        check_repair(note.repair, model)

    stored = stored_offset(partition, model)
    origin = note.origin if note else extent.start
    mark = mark or Mark(topic_id=extent.topic_id, origin=origin)
    learned = origin if stored is None else stored
    if mark.topic_id != extent.topic_id:
        raise Gap(f"the topic {partition.topic} was deleted and created again since the model read it. {_REMEDY}")
    if learned < extent.start:
        raise Gap(
            f"the model lacks offsets {learned} to {extent.start - 1} of {partition}, "
            f"which Kafka no longer holds. {_REMEDY}"
        )
    if learned > extent.end:
        raise Gap(f"the model has learned {partition} to offset {learned}, but it ends at {extent.end}. {_REMEDY}")

    published = min(max(committed.offset if committed else presumed(mark, learned), extent.start), extent.end)
    to_find = note.records if note and learned < published else None
    return Position(partition, mark, learned, published, stored, to_find, found)


def presumed(mark: Mark, learned: int) -> int:
    """Where publishing had come to, if the group has no offset. All that a worker learned, it had published."""
    if mark.published is not None and learned == mark.origin:
        return mark.published
    return max(learned, mark.published or 0)


def stored_offset(partition: Partition, model: Snapshot) -> int | None:
    return int(model.offsets[str(partition)]) if str(partition) in model.offsets else None


def check_repair(repair: str, model: Snapshot) -> None:
    if repair > model.progress.get("accepted", "") and repair not in model.repairs:
        raise Gap(
            f"Redis lost the repair made at {repair}, which Kafka cannot replay. Import a later export, or: {_REMEDY}"
        )


def reached_by_all(extents: Mapping[Partition, Extent], model: Snapshot) -> int:
    """A record time that no partition's unread records are older than, as far as is known."""
    clocks, behind = [], []
    for partition, extent in extents.items():
        mark = Mark.parse(model.partitions.get(str(partition), ""))
        clocks.append(mark.clock if mark else 0)
        if int(model.offsets.get(str(partition), extent.start)) < extent.end:
            behind.append(clocks[-1])
    return min(behind, default=max(clocks, default=0))
