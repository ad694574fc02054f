"""Why a model gives an event the prediction that it does."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from streambayes.core.decoding import decode_all
from streambayes.core.events import EventReader
from streambayes.core.judging import TEXTBOOK_EVENTS
from streambayes.core.model import Model
from streambayes.core.predictions import Prediction, contributions, predictions_of
from streambayes.core.reading import Kind, reading_of
from streambayes.core.vocabulary import split
from streambayes.core.walk import CLASSIFY
from streambayes.errors import BadEvent


class EventValue(Struct):
    name: str  # as Redis has it
    field: str
    text: str
    kind: Kind
    digits: int | None
    repeats: int  # in this event


class KnownValue(EventValue):
    winner_count: int
    runner_up_count: int
    contribution: float  # of all its repeats; below zero, it speaks for the runner-up


class Explanation(Struct):
    """`baseline` and the contributions add up to `margin`, which is ln(P(winner) / P(runner_up))."""

    prediction: Prediction
    winner: str | None  # the label or, if the model abstains, the likeliest class
    runner_up: str | None
    scoring: str  # that was applied: a small model scores by the textbook, whatever its setting
    margin: float  # below zero if the winner won by its threshold
    baseline: float  # due to the prior and the biases
    values: list[KnownValue]  # the strongest first, whichever way it points
    ignored: list[EventValue]  # no class has seen these


def explain_event(model: Model, text: str | bytes, name: str = "default") -> Explanation:
    """Reads JSON text as the worker would, with any label left out. Raises `BadEvent`."""
    documents = decode_all([text.encode(errors="replace") if isinstance(text, str) else text])
    events = EventReader(model.settings).read(documents)
    if not events.places:
        raise BadEvent(events.refused.get(0, f"the event is null at {model.settings.fields.root} (fields.root)"))
    return explain(model, events.features[0], events.ids[0], name)


def explain(model: Model, features: bytes, event_id: Any = None, name: str = "default") -> Explanation:
    """Leaves the model as it is. `event_id` and the model's `name` only fill in the prediction."""
    verdicts = model.apply([CLASSIFY], [None], [features], explain=True)
    [prediction], [row] = predictions_of(model, verdicts.rows, name, [event_id], [None]), verdicts.rows
    ranked = sorted(prediction.probabilities, key=lambda each: each != prediction.label)
    winner = prediction.label or next(iter(ranked), None)
    runner_up = next((each for each in ranked if each != winner), None)

    repeats, counts = Counter(split(features)), _counts(model, verdicts.values[: verdicts.bounds[1]].tolist())
    values = [
        KnownValue(each, *reading_of(each), repeats[each], counts[each][winner], counts[each][runner_up], share)
        for each, share in contributions(model, verdicts, 0).items()
        if each in counts
    ]
    ignored = [EventValue(each, *reading_of(each), times) for each, times in repeats.items() if each not in counts]

    has_evidence = prediction.reason in (None, "low_confidence")
    scoring = model.settings.scoring if has_evidence and prediction.learned >= TEXTBOOK_EVENTS else "textbook"
    margin, baseline = float(row["margin"]), float(row["baseline"])
    if runner_up and not has_evidence:  # the kernel gives no margin for an event without known values
        events = [model.tables.classes["events"][model.class_numbers[each]] for each in (winner, runner_up)]
        margin = baseline = float(np.log(events[0] / events[1]))
    return Explanation(prediction, winner, runner_up, scoring, margin, baseline, values, ignored)


def _counts(model: Model, values: Iterable[int]) -> dict[str, Counter[str | None]]:
    """By value and class, of the values that still have any."""
    distinct = np.array(sorted(set(values)), np.int32)
    names, (owners, cells) = model.vocabulary.names(distinct), model.cells_of(distinct)
    counts: dict[str, Counter[str | None]] = {}
    for owner, (label, count) in zip(owners, model.tables.cells[["label", "count"]][cells].tolist(), strict=True):
        if count:
            counts.setdefault(names[owner], Counter())[model.classes[label]] = count
    return counts
