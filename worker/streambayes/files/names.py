"""Finding the label and the id where they are not quite as expected, such as under `Label` or ` id `."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from streambayes.errors import StreambayesError
from streambayes.files.lines import Lines
from streambayes.settings import ModelSettings

_EVENTS_SEARCHED = 1000


def spelling(name: str, among: Collection[str]) -> str | None:
    """`name` itself if it is there, or else the first that differs only in letter case or spaces around it."""
    if name in among:
        return name
    return next((other for other in among if other.strip().casefold() == name.casefold()), None)


def respelled(batches: Iterable[Lines], settings: ModelSettings) -> Iterator[Lines]:
    """The first event that has the field, in any spelling, shows how this file spells it."""
    sought = [] if settings.fields.root else [settings.label_field, settings.id_field]
    renames: dict[str, str] = {}
    searched = 0
    for lines in batches:
        for index, value in enumerate(lines.values):
            if not renames and (not sought or searched >= _EVENTS_SEARCHED):
                break
            event = _parsed(value)
            searched += 1
            for name in [*sought] if searched <= _EVENTS_SEARCHED else []:
                if found := spelling(name, event):
                    sought.remove(name)
                    if found not in (settings.label_field, settings.id_field):
                        renames[found] = name
            if due := {found: name for found, name in renames.items() if found in event and name not in event}:
                lines.values[index] = json.dumps({due.get(key, key): item for key, item in event.items()}).encode()
        yield lines


def refuse_wrapper(batches: Iterator[Lines], settings: ModelSettings) -> Iterator[Lines]:
    """A file whose only event is `{"rows": [labeled events]}` would otherwise pass as one event without a label."""
    first = list(islice((lines for lines in batches if lines.values or lines.refused), 2))
    if [len(lines.values) for lines in first] == [1]:
        event = _parsed(first[0].values[0])
        for name, items in () if spelling(settings.label_field, event) else event.items():
            rows = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
            if any(spelling(settings.label_field, row) for row in rows):
                raise StreambayesError(
                    f"the events are inside the field {name!r}: save that array alone, for example with jq"
                )
    yield from chain(first, batches)


def _parsed(value: bytes) -> dict[str, Any]:
    try:
        event = json.loads(value)
    except (ValueError, RecursionError):
        return {}  # whoever reads the event names the fault
    return event if isinstance(event, dict) else {}
