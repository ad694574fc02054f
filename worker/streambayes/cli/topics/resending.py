"""Resending dead letters. Each model has a consumer group whose offsets are committed with the letters sent."""

import time
from collections import defaultdict
from contextlib import closing
from functools import cache, partial

import msgspec

from streambayes.cli.terminal import note
from streambayes.errors import Stale, StreambayesError
from streambayes.kafka import open_cluster, open_stream
from streambayes.kafka.letters import RESENT, Letter, letters_in
from streambayes.kafka.protocol import Cluster, Committed, Extent, Outgoing, Partition, Records, Stream
from streambayes.settings import Settings

_BATCH = 1000
_OFFSETS_LAST_MS = 7 * 86_400_000  # Kafka's default offsets.retention.minutes


def _in_reverse(settings: Settings) -> Settings:
    """Settings for a stream from the dead letters to the events, in the group streambayes-<model>.resend."""
    return msgspec.structs.replace(
        settings,
        model=f"{settings.model}.resend",
        input_topic=(settings.dead_letter_topic,),
        dead_letter_topic=settings.input_topic[0],
        label_topic="",
    )


class Resender:
    def __init__(self, settings: Settings, takes_old: bool) -> None:
        self.sent = self.skipped = self.of_others = 0
        self.has_begun = False
        self._settings = settings
        self._takes_old = takes_old

    def run(self) -> None:
        topic = self._settings.dead_letter_topic
        with (
            closing(open_cluster(self._settings)) as cluster,
            closing(open_stream(_in_reverse(self._settings))) as stream,
        ):
            self._largest = cache(partial(_largest_record, cluster))
            # Letters that come back land past these ends, so a run always finishes.
            extents = cluster.extents([topic])
            if not extents:
                raise StreambayesError(f"topic {topic} does not exist: check --output-topic or --dead-letter-topic")
            self.has_begun = True
            while True:
                try:
                    if (claimed := stream.claim()) is not None:
                        return self._drain(stream, claimed, extents)
                except Stale:  # another resend has joined, or the oldest letters have just expired
                    now = cluster.extents([topic])
                    extents = {
                        each: now[each]._replace(end=min(now[each].end, extents[each].end))
                        for each in now.keys() & extents.keys()
                    }

    def _drain(
        self, stream: Stream, claimed: dict[Partition, Committed | None], extents: dict[Partition, Extent]
    ) -> None:
        positions = {
            each: max(committed.offset if committed else 0, extents[each].start if each in extents else 0)
            for each, committed in claimed.items()
        }
        ends = {each: extents[each].end if each in extents else 0 for each in claimed}
        stream.seek(positions)
        while any(positions[each] < end for each, end in ends.items()):
            for records in stream.poll(_BATCH, 0.2):
                partition, end = records.partition, ends[records.partition]
                if positions[partition] < end:
                    if claimed[partition] is None:
                        self._check_age(records)
                    positions[partition] = min(records.next_offset, end)
                    self._publish(stream, records, positions[partition])

    def _check_age(self, records: Records) -> None:
        """A group without offsets is new, or its last run was over a week ago. Younger letters are safe either way."""
        limit = time.time() * 1000 - _OFFSETS_LAST_MS
        if not self._takes_old and any(timestamp < limit for timestamp in records.timestamps):
            raise StreambayesError(
                f"{records.partition} holds letters over a week old, and Kafka may have forgotten that they were "
                "resent. If they were not, add --old."
            )

    def _publish(self, stream: Stream, records: Records, position: int) -> None:
        letters = [letter for letter in letters_in(records) if letter.offset < position]
        ours = [letter for letter in letters if letter.model in (None, self._settings.model)]
        by_topic: dict[str, list[Letter]] = defaultdict(list)
        skipped = []
        for letter in ours:
            topic = (letter.source or "").partition(":")[0]
            marked = letter._replace(headers=[*letter.headers, (RESENT, f"{topic}:{self._settings.model}".encode())])
            if obstacle := self._obstacle(marked, topic):
                skipped.append(f"Skipped {records.partition}:{letter.offset}, from {letter.source}: {obstacle}")
            else:
                by_topic[topic].append(marked)
        outgoing = [
            Outgoing(
                topic, [each.value for each in group], [each.key for each in group], [each.headers for each in group]
            )
            for topic, group in by_topic.items()
        ]
        stream.publish(outgoing, {records.partition: Committed(position, "")})
        for line in skipped:
            note(line)
        self.sent += len(ours) - len(skipped)
        self.skipped += len(skipped)
        self.of_others += len(letters) - len(ours)

    def _obstacle(self, letter: Letter, topic: str) -> str | None:
        if letter.cut:
            return f"it was cut from {letter.cut} bytes"
        if not topic or topic == self._settings.dead_letter_topic:
            return "it names no topic that it came from"
        if (largest := self._largest(topic)) is None:
            return f"topic {topic} does not exist"
        headers = sum(len(name.encode()) + len(value or b"") for name, value in letter.headers)
        if len(letter.key or b"") + len(letter.value) + headers > largest:
            return f"it is too large for topic {topic}"
        return None


def _largest_record(cluster: Cluster, topic: str) -> int | None:
    return cluster.largest_record(topic) if cluster.extents([topic]) else None
