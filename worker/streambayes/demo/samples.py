"""The events that the demo streams: generated tickets, or a user's file."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from streambayes.core.decoding import decode_all
from streambayes.core.events import EventReader, take
from streambayes.demo.tickets import QUESTIONS, tickets
from streambayes.errors import StreambayesError
from streambayes.files import read_file
from streambayes.settings import ModelSettings

_TICKETS = 5000
_HELD_BACK = 6
_POOL = 1000
_encode = msgspec.json.encode


class Sample(NamedTuple):
    description: str
    size: int
    events: Iterable[bytes]  # `size` of them
    questions: list[bytes]  # without labels, to send last
    answers: list[str]  # the questions' labels, if they had any
    more: Iterator[bytes]  # without end


def generated() -> Sample:
    events = map(_encode, islice(tickets(), _TICKETS))
    more = (
        _encode(ticket if number % 2 else ticket | {"label": None}) for number, ticket in enumerate(tickets(seed=1))
    )
    return Sample("generated support tickets", _TICKETS, events, list(map(_encode, QUESTIONS)), [], more)


def from_file(path: str, settings: ModelSettings, spool: Path, refuse: Callable[[int, str], None]) -> Sample:
    """Reads it all now, so that a fault shows before any server starts. If all have labels, a few are held back."""
    reader, chance = EventReader(settings), random.Random(0)
    pool: dict[int, tuple[int, bytes, str | None]] = {}  # a fair draw: each event's place, text and label
    size = labeled = 0
    with spool.open("wb") as copy:
        for lines in read_file(path, settings, 10_000):
            events = reader.read(decode_all(lines.values))
            unusable = [(lines.numbers[place], reason) for place, reason in events.refused.items()]
            for number, reason in sorted([*lines.refused, *unusable]):
                refuse(number, reason)
            for place, label in zip(events.places, events.labels, strict=True):
                copy.write(lines.values[place].replace(b"\n", b" ") + b"\n")
                if (slot := size if size < _POOL else chance.randrange(size + 1)) < _POOL:
                    pool[slot] = size, lines.values[place], label
                size, labeled = size + 1, labeled + (label is not None)
    if not pool:
        raise StreambayesError(f"{path} holds no usable event")
    if not labeled:
        fields = ", ".join(islice(reader.unwrap(decode_all([pool[0][1]])[0]) or (), 20))
        raise StreambayesError(
            f"no event in {path} has a label in the field {settings.label_field!r}; name one of {fields} with "
            "--label-field"
        )

    held = chance.sample(list(pool.values()), min(_HELD_BACK, size // 4) if labeled == size else 0)
    questions = [_without_label(value, reader, settings) for _, value, _ in held]
    # Labels that came round again would be counted twice.
    more = cycle([_without_label(value, reader, settings) for _, value, _ in pool.values()])
    kept = _lines(spool, {place for place, _, _ in held})
    answers = [label or "" for _, _, label in held]
    return Sample(f"events from {Path(path).name}", size - len(held), kept, questions, answers, more)


def _lines(spool: Path, left_out: set[int]) -> Iterator[bytes]:
    with spool.open("rb") as lines:
        yield from (line.rstrip(b"\n") for place, line in enumerate(lines) if place not in left_out)


def _without_label(value: bytes, reader: EventReader, settings: ModelSettings) -> bytes:
    [document] = decode_all([value])
    event = reader.unwrap(document)
    assert event is not None and isinstance(document, dict)  # it was read before
    take(event, settings.label_field, None)
    return _encode(document | {settings.fields.root: event} if settings.fields.root else event)
