"""An event to start from, made of values that the model knows."""

from typing import Any

from streambayes.core.names import FIELD_PAIR
from streambayes.core.summary import Summary

_MOST_FIELDS = 8
_WORDS = 4


def example_event(summary: Summary, root: str) -> dict[str, Any]:
    """Typical of the second largest class: the largest is often the dull one, such as `ham` or `ok`."""
    label = ["", *(each.name for each in summary.classes()[:2])][-1]
    fields = [field for field in summary.fields() if FIELD_PAIR not in field.bags[0].name]
    fields.sort(key=lambda field: -max(bag.total for bag in field.bags))
    event = {}
    for field in fields[:_MOST_FIELDS]:
        most = _WORDS if any(bag.kind == "word pair" for bag in field.bags) else 1
        known = [*summary.telling(label, field=field.name), *summary.search(field=field.name, label=label, pairs=False)]
        finest = None, max(bag.digits or 0 for bag in field.bags)  # a coarser rounding may be no real number
        if texts := list(dict.fromkeys(value.text for value in known if value.digits in finest)):
            event[field.name] = " ".join(texts[:most])
    return {root: event} if root else event
