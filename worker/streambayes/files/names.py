"""Finding the label and the id under another spelling, such as `Label` or ` id `."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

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


def _parsed(value: bytes) -> dict[str, Any]:
    try:
        event = json.loads(value)
    except (ValueError, RecursionError):
        return {}  # whoever reads the event names the fault
    return event if isinstance(event, dict) else {}
