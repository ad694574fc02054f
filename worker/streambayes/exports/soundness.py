"""What an export's entries must look like. The kernels check no index, and trust every name to be well formed."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime

from streambayes.core import recollection
from streambayes.core.names import BIAS, LONGEST, PRIOR, escape, unescape
from streambayes.core.snapshot import Snapshot
from streambayes.core.tables import RESERVOIR_EVENTS, RESERVOIR_VALUES
from streambayes.errors import StreambayesError

_MOST_CLASSES = 10_000  # workers stop at about a tenth of this
_LONGEST_PART = 6 * LONGEST  # bytes of a field or value, were every character escaped
_TEXT = r"[^=\x00-\x1f\x7f-\x9f]*"
_bag = re.compile(_TEXT).fullmatch
_value = re.compile(rf"(?!{PRIOR}=|{BIAS}){_TEXT}={_TEXT}").fullmatch
_prose = re.compile(rf"\t({_TEXT})=").match
_whole = re.compile(r"0|[1-9][0-9]{0,14}").fullmatch
_partition = re.compile(r"[A-Za-z0-9._-]{1,249}:(0|[1-9][0-9]{0,8})").fullmatch


def check(model: Snapshot) -> None:
    """Raises `StreambayesError` for the first entry that a worker could not have written."""
    _require("classes", model.classes | model.counts, _is_class, "a class's name, with % = # { } and controls escaped")
    for name, counts in model.counts.items():
        _require(f"counts of {name}", counts, _is_value, "of the form field=value, with no control characters")
    _require("weights", model.weights, _has_weight, "the name of a value, a bag, the prior or a class's bias")
    _require("reservoir", model.reservoir, _is_slot, f"a slot from 0 to {RESERVOIR_EVENTS - 1}")
    _require(
        "reservoir",
        model.reservoir,
        lambda slot: _is_sample(model.reservoir[slot]),
        f"a class and up to {RESERVOIR_VALUES} values",
    )
    _require("remembered", model.remembered, lambda key: _is_event(model.remembered[key]), "a well-formed event")
    _require("confusion", model.confusion, _is_confusion, "of the form label=prediction")
    _require("history", model.history, lambda slot: '"time":' in model.history[slot], "a point with a time")
    _require("progress", model.progress, lambda name: _is_progress(name, model.progress[name]), "in its usual form")
    _require("repairs", model.repairs, _is_moment, "a time")
    _require("offsets", model.offsets | model.partitions, _partition, "of the form topic:partition")
    _require("partitions", model.partitions, model.offsets.__contains__, "among the offsets")

    classes = {*model.classes, *model.counts, *(text.partition("\n")[0] for text in model.reservoir.values())}
    if len(classes | {name.removeprefix(BIAS) for name in model.weights if name.startswith(BIAS)}) > _MOST_CLASSES:
        raise StreambayesError(f"the export is damaged: it names more than {_MOST_CLASSES:,} classes")


def _require(section: str, names: Iterable[str], is_sound: Callable[[str], object], form: str) -> None:
    for name in names:
        if not is_sound(name):
            raise StreambayesError(
                f"the export is damaged: in {section}, {name[:80]!r} is not {form}; mend it, or export again"
            )


def _is_class(name: str) -> bool:
    return 0 < len(unescape(name)) <= LONGEST and escape(unescape(name)) == name


def _is_value(name: str) -> bool:
    return bool(_value(name)) and (len(name) < _LONGEST_PART or len(name.encode()) < 5 * _LONGEST_PART)


def _has_weight(name: str) -> bool:
    if name.startswith(BIAS):
        return _is_class(name.removeprefix(BIAS))
    return _is_value(name) or bool(_bag(name))


def _is_slot(slot: str) -> bool:
    return bool(_whole(slot)) and int(slot) < RESERVOIR_EVENTS


def _is_sample(text: str) -> bool:
    label, *values = text.split("\n")
    return _is_class(label) and len(values) <= RESERVOIR_VALUES and all(map(_is_value, values))


def _is_event(text: str) -> bool:
    event = recollection.parse(text)
    *lines, rest = event.features.split("\n")
    label, probabilities = event.served or (None, {})
    return (
        not rest
        and all(map(_is_feature, lines))
        and all(_is_class(escape(name)) for name in (event.label, label) if name is not None)
        and all(0 <= probability <= 1 for probability in probabilities.values())
        and 0 <= event.revision < 10**14  # Lua compares it as a float
        and 0 <= event.halvings < 10**14
    )


def _is_feature(line: str) -> bool:
    prose = _prose(line)
    return _is_value(prose[1] + "=") and len(prose[1].encode()) <= _LONGEST_PART if prose else _is_value(line)


def _is_confusion(name: str) -> bool:
    label, sign, prediction = name.partition("=")
    return bool(sign) and _is_class(label) and (not prediction or _is_class(prediction))


def _is_moment(text: str) -> bool:
    try:
        return text < "9" and datetime.fromisoformat(text).strftime("%Y-%m-%dT%H:%M:%S.%fZ") == text
    except ValueError:
        return False


def _is_progress(name: str, text: str) -> bool:
    if name == "run":
        label, _, chance = text.partition("=")
        try:
            return _is_class(label) and 0 <= float(chance) <= 1
        except ValueError:
            return False
    return name not in ("halvings", "halved_at", "upkeeps") or bool(_whole(text))
