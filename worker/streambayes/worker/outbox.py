"""Predictions and dead letters on their way to Kafka."""

from collections.abc import Sequence
from typing import TypeVar

from streambayes.core.classifier import Outcome
from streambayes.core.picking import pick
from streambayes.core.predictions import as_lines
from streambayes.kafka.letters import CUT, MODEL, REASON, SOURCE, original
from streambayes.kafka.protocol import Headers, Outgoing, Records
from streambayes.settings import Settings

T = TypeVar("T")
_HEADER_OVERHEAD = 10  # bytes, at most, for a header's two lengths


class Outbox:
    def __init__(self, settings: Settings, largest_prediction: int, largest_dead_letter: int) -> None:
        self._settings = settings
        self._largest_prediction, self._largest_dead_letter = largest_prediction, largest_dead_letter
        self._unpacked: list[tuple[Records, int, Outcome]] = []
        self._outgoing: list[Outgoing] = []

    def add(self, records: Records, start: int, outcome: Outcome) -> None:
        """The outcome is that of the records from `start` on."""
        self._unpacked.append((records, start, outcome))

    def pack(self) -> None:
        """Turns the outcomes into records."""
        unpacked, self._unpacked = self._unpacked, []
        for records, start, outcome in unpacked:
            if refused := outcome.refused | self._add_predictions(records, start, outcome):
                letters = [self._dead_letter(records, start + place, refused[place]) for place in sorted(refused)]
                self._outgoing.append(Outgoing(self._settings.dead_letter_topic, *zip(*letters, strict=True)))

    def take(self) -> list[Outgoing]:
        self.pack()
        outgoing, self._outgoing = self._outgoing, []
        return outgoing

    def _add_predictions(self, records: Records, start: int, outcome: Outcome) -> dict[int, str]:
        """Returns those that Kafka would refuse, and so hold up all the others."""
        if not outcome.places:
            return {}
        end = start + outcome.taken
        values = as_lines(outcome.predictions).split(b"\n")[:-1]
        keys, headers = _at(records.keys[start:end], outcome.places), _at(records.headers[start:end], outcome.places)
        largest = max(map(len, values)) + max(map(len, filter(None, keys)), default=0)
        largest += max(map(_header_size, filter(None, headers)), default=0)
        refused = {}
        if largest > self._largest_prediction:
            for index in reversed(range(len(values))):
                if _size(values[index], keys[index], headers[index]) > self._largest_prediction:
                    refused[outcome.places[index]] = "the prediction would be larger than the output topic allows"
                    del values[index], keys[index], headers[index]
        self._outgoing.append(Outgoing(self._settings.output_topic, values, keys, headers))
        return refused

    def _dead_letter(self, records: Records, index: int, reason: str) -> tuple[bytes, bytes | None, Headers]:
        value, key = records.values[index] or b"", records.keys[index]
        source, theirs = f"{records.partition}:{records.offsets[index]}", list(original(records.headers[index]))
        ours = [(SOURCE, source.encode()), (REASON, reason.encode()), (MODEL, self._settings.model.encode())]
        if _size(value, key, theirs + ours) > self._largest_dead_letter:
            ours.append((CUT, str(len(value)).encode()))
            if _size(b"", key, theirs + ours) > self._largest_dead_letter:
                key, theirs = key and key[: self._largest_dead_letter // 4], []
            value = value[: max(self._largest_dead_letter - _size(b"", key, theirs + ours), 0)]
        return value, key, [*theirs, *ours]


def _at(column: list[T | None], places: list[int]) -> list[T | None]:
    return [None] * len(places) if column.count(None) == len(column) else list(pick(column, places))


def _size(value: bytes, key: bytes | None, headers: Headers | None) -> int:
    return len(value) + len(key or b"") + _header_size(headers or ())


def _header_size(headers: Sequence[tuple[str, bytes | None]]) -> int:
    return sum(len(name.encode()) + len(value or b"") + _HEADER_OVERHEAD for name, value in headers)
