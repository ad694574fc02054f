"""Where `reset` and `import` put a model in each partition."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from msgspec.structs import replace as replace_in_mark

from streambayes.core.snapshot import Snapshot
from streambayes.kafka.protocol import Cluster, Committed, Extent, Partition
from streambayes.worker.positions import Mark, presumed

Mode = Literal["again", "from-now", "keep-counts"]


class Place(NamedTuple):
    """What Kafka and Redis say of one partition."""

    partition: Partition
    extent: Extent
    committed: Committed | None
    note: Mark | None  # the group's
    learned: int | None
    mark: Mark | None  # the model's
    is_recreated: bool

    @property
    def origin(self) -> int:
        known = self.mark or self.note
        return known.origin if known else self.extent.start

    @property
    def reached(self) -> int:
        """Where a worker would go on learning, had Kafka lost nothing."""
        return self.origin if self.learned is None else self.learned

    def gap(self) -> str:
        start, end, _ = self.extent
        if self.is_recreated:
            return "the topic was created again, so it is learned from its start"
        if self.reached < start:
            return f"offsets {self.reached} to {start - 1} are gone from Kafka, and stay unlearned"
        return f"it was cut back from offset {self.reached} to {end}" if self.reached > end else ""


def topics_in(model: Snapshot) -> set[str]:
    return {name.rpartition(":")[0] for name in model.offsets}


def survey(cluster: Cluster, group: str, topics: Collection[str], model: Snapshot) -> list[Place]:
    """Ask after the model was read: a partition that has grown since must not pass for one that was cut back."""
    extents = cluster.extents(sorted(topics))
    offsets = cluster.committed(group, extents)
    return [_place(partition, extents[partition], offsets, model) for partition in sorted(extents)]


def reset(model: Snapshot, places: list[Place], mode: Mode) -> Snapshot:
    after = Snapshot(meta=model.meta)
    if mode == "keep-counts":  # a topic that Kafka does not show now keeps its offsets, lest it be learned twice
        shown = {place.partition.topic for place in places}
        offsets, marks = (
            {name: text for name, text in each.items() if name.rpartition(":")[0] not in shown}
            for each in (model.offsets, model.partitions)
        )
        after = replace(model, offsets=offsets, partitions=marks)
    # In the log, a lost repair also makes this one the later, whatever the clock of a new Redis says.
    lost = {place.note.repair for place in places if place.note and place.note.repair}
    after.repairs = dict.fromkeys(lost, "a repair that Redis lost") | model.repairs
    for place in places:
        start, end, topic_id = place.extent
        if mode == "keep-counts":
            learned = min(max(place.reached, start), end)
            mark = place.mark or Mark(topic_id=topic_id, origin=learned)
            mark = replace_in_mark(mark, origin=min(mark.origin, learned))
        else:
            learned = start if mode == "again" else end
            mark = Mark(topic_id=topic_id, origin=learned, void=place.mark.void if place.mark else None)
        mark.published = _published(place)
        if place.committed and place.committed.offset > end:
            mark.void = place.committed.offset
        after.offsets[str(place.partition)], after.partitions[str(place.partition)] = str(learned), str(mark)
    return after


def marks_over(model: Snapshot, export: Snapshot) -> dict[str, str]:
    """An export's marks, with how far the model that it replaces has published, should the group have no offsets."""
    marks = dict(export.partitions)
    for name in marks.keys() & model.offsets.keys():
        own, imported = Mark.parse(model.partitions.get(name, "")), Mark.parse(marks[name])
        if own and imported and own.topic_id == imported.topic_id:
            imported.published = presumed(own, int(model.offsets[name]))
            marks[name] = str(imported)
    return marks


def _place(partition: Partition, extent: Extent, offsets: Mapping[Partition, Committed], model: Snapshot) -> Place:
    committed, stored = offsets.get(partition), model.offsets.get(str(partition))
    note = Mark.parse(committed.note) if committed else None
    if note and note.topic_id != extent.topic_id:
        committed = note = None
    mark = Mark.parse(model.partitions.get(str(partition), ""))
    if mark and mark.topic_id != extent.topic_id:
        return Place(partition, extent, committed, note, None, None, is_recreated=True)
    return Place(partition, extent, committed, note, None if stored is None else int(stored), mark, is_recreated=False)


def _published(place: Place) -> int:
    """How far predictions have gone out, for when the group has no offset by the time a worker starts."""
    if place.committed and not (place.mark and place.committed.offset == place.mark.void):
        return min(place.committed.offset, place.extent.end)
    return min(presumed(place.mark, place.reached) if place.mark else place.reached, place.extent.end)
