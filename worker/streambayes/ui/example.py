"""An event to start from, made of values that the model knows."""

from typing import Any

from streambayes.core.names import FIELD_PAIR
from streambayes.core.summary import Summary

_MOST_FIELDS = 8
_WORDS = 4


def example_event(summary: Summary, root: str) -> dict[str, Any]:
    """Typical of the largest class."""
    label = next((each.name for each in summary.classes()), "")
    fields = [field for field in summary.fields() if FIELD_PAIR not in field.bags[0].name]
    fields.sort(key=lambda field: -max(bag.total for bag in field.bags))
    event = {}
    for field in fields[:_MOST_FIELDS]:
        most = _WORDS if any(bag.kind == "word pair" for bag in field.bags) else 1
        values = summary.telling(label, most, field.name) or summary.search("", most, field.name, label, pairs=False)
        if values:
            event[field.name] = " ".join(value.text for value in values)
    return {root: event} if root else event
