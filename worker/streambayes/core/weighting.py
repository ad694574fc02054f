"""Kernels that learn the weights: one gradient step on the log loss for each labeled event."""

import math
from typing import Any

import numpy as np

from streambayes.core.counting import count_class, count_value, note_change
from streambayes.core.jit import Array, inline, routine, scramble
from streambayes.core.names import PRIOR
from streambayes.core.scoring import lift, scale_of, score
from streambayes.core.tables import PRIOR_BAG, RESERVOIR_EVENTS, RESERVOIR_VALUES, Tables

_RATE = 0.1
_BIAS_RATE = 0.3
_MEMORY = 1 - 1e-4  # squared gradients fade, or the steps would shrink to nothing
_UNLIKELY_RUN = 0.001


def first_weight(name: str) -> float:
    """Of the prior, a bag, a value or a class's bias, before any step."""
    return 1.0 if name == PRIOR else 0.0 if "=" in name else 0.25


@routine
def learn_weights(t: Tables, values: Array, label: int, is_scored: bool) -> None:
    """Comes before the event is counted. In a run of one label, steps on an earlier event instead."""
    state = t.state[0]
    share = t.classes[label].events / max(state.events, 1)
    state.run_chance = state.run_chance * share if label == state.run_class else 1.0
    state.run_class = label
    draw = np.int64(scramble(state.labels + 1) >> np.uint64(1))
    if state.live_classes > 1 and share:
        if state.run_chance < _UNLIKELY_RUN:
            _rehearse(t, t.reservoir[draw % min(max(state.labels, 1), RESERVOIR_EVENTS)])
        else:
            if not is_scored:
                score(t, values, True)
            _step(t, values, label)

    slot = state.labels if state.labels < RESERVOIR_EVENTS else (draw >> 16) % (state.labels + 1)
    if slot < RESERVOIR_EVENTS:
        sample = t.reservoir[slot]
        sample.label, sample.size, sample.is_changed = label, min(len(values), RESERVOIR_VALUES), True
        for index in range(sample.size):
            sample.values[index] = values[index]


@inline
def _rehearse(t: Tables, sample: Any) -> None:
    """Steps on an event that is already counted, with its own counts left out."""
    if not sample.size or t.classes[sample.label].events < 2:
        return
    values = sample.values[: sample.size]
    kept = 0
    for index in range(len(values)):  # those that ageing or pruning took drop out
        if count_value(t, values[index], sample.label, -1):
            values[kept] = values[index]
            kept += 1
    sample.is_changed |= kept < sample.size
    sample.size = kept
    count_class(t, sample.label, -1)
    score(t, values[:kept], True)
    _step(t, values[:kept], sample.label)
    count_class(t, sample.label, 1)
    for value in values[:kept]:
        count_value(t, value, sample.label, 1)


@routine
def _step(t: Tables, values: Array, label: int) -> None:
    """Follows `score`. With the label taken off its probability, each class's holds its gradient."""
    classes = t.classes[: t.state[0].classes]
    classes[label].probability -= 1
    bags = t.scored_bags[: t.state[0].scored_bags]
    for number in bags:
        t.bags[number].slope, t.bags[number].gradient = _slope(t, number, classes), 0.0
    for value in values:
        entry = t.values[value]
        if entry.total:
            bag = t.bags[entry.bag]
            gradient = bag.slope
            for cell in t.cells[entry.first : entry.first + entry.size]:
                gradient += classes[cell.label].probability * lift(t, entry.bag, cell)
            gradient *= scale_of(t, bag)
            bag.gradient += gradient
            _descend(entry, gradient, _RATE)
            note_change(t, value)
    for number in bags:
        _descend(t.bags[number], t.bags[number].gradient, _RATE)
    _descend(t.bags[PRIOR_BAG], _slope(t, PRIOR_BAG, classes), _RATE)
    for row in classes:
        if row.events:
            _descend(row, row.probability, _BIAS_RATE)


@inline
def _slope(t: Tables, bag: int, classes: Array) -> float:
    slope = 0.0
    for label, row in enumerate(classes):
        slope += row.probability * t.floors[bag, label]
    return slope


@inline
def _descend(row: Any, gradient: float, rate: float) -> None:
    row.squares = _MEMORY * row.squares + gradient * gradient
    row.weight -= rate * gradient / math.sqrt(1 + row.squares)
    row.is_stepped = True
