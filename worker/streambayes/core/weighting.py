"""Kernels that learn the weights: one gradient step on the log loss for each labeled event."""

import math
from typing import Any

import numpy as np

from streambayes.core.counting import cells_of, count_class, count_value, note_change
from streambayes.core.jit import Array, inline, routine, scramble
from streambayes.core.names import PRIOR
from streambayes.core.scoring import lift, scale_of, score
from streambayes.core.tables import PRIOR_BAG, RESERVOIR_EVENTS, RESERVOIR_VALUES, Tables

_BAG_RATE = 0.1
_VALUE_RATE = 0.3
_REHEARSED_VALUE_RATE = _VALUE_RATE / 4  # or the values' weights would learn the reservoir by heart
_BIAS_RATE = 0.3
_MEMORY = 1 - 2e-4  # squared gradients fade, or the steps would shrink to nothing
_DAMPING = 0.5  # keeps a weight's first small gradients from making full steps
_SMALL_ERROR = 0.1
_WIDEST_SPREAD = 2.0
_UNLIKELY_RUN = 1e-9  # real streams have short runs, which are worth learning from


def first_weight(name: str) -> float:
    """Of the prior, a bag, a value or a class's bias, before any step."""
    return 1.0 if name == PRIOR else 0.0 if "=" in name else 0.25


@routine
def learn_weights(t: Tables, values: Array, label: int, is_scored: bool) -> None:
    """Comes before the event is counted."""
    state = t.state[0]
    draw = step_on(t, values, label, is_scored, state.labels + 1)
    slot = state.labels if state.labels < RESERVOIR_EVENTS else (draw >> 16) % (state.labels + 1)
    if slot < RESERVOIR_EVENTS:
        sample = t.reservoir[slot]
        sample.label, sample.size, sample.is_changed = label, min(len(values), RESERVOIR_VALUES), True
        for index in range(sample.size):
            sample.values[index] = values[index]


@routine
def step_on(t: Tables, values: Array, label: int, is_scored: bool, seed: int) -> int:
    """In a run of one label, steps on an earlier event instead. Returns the random number that it drew."""
    state = t.state[0]
    share = t.classes[label].events / max(state.events, 1)
    state.run_chance = state.run_chance * share if label == state.run_class else 1.0
    state.run_class = label
    draw = np.int64(scramble(seed) >> np.uint64(1))
    chance = scramble(draw) / 2.0**64
    if state.live_classes > 1 and share:
        if state.run_chance < _UNLIKELY_RUN:
            _rehearse(t, t.reservoir[draw % min(max(state.labels, 1), RESERVOIR_EVENTS)], chance)
        else:
            if not is_scored:
                score(t, values, True)
            _step(t, values, label, chance, _VALUE_RATE)
    return int(draw)


@inline
def _rehearse(t: Tables, sample: Any, chance: float) -> None:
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
    _step(t, values[:kept], sample.label, chance, _REHEARSED_VALUE_RATE)
    count_class(t, sample.label, 1)
    for value in values[:kept]:
        count_value(t, value, sample.label, 1)


@routine
def _step(t: Tables, values: Array, label: int, chance: float, value_rate: float) -> None:
    """Follows `score`. With the label taken off its probability, each class's holds its gradient.

    Every stepped weight is a write to Redis. So small errors make a step only now and then, and a larger one for it.
    """
    classes = t.classes[: t.state[0].classes]
    error = 1 - classes[label].probability
    if error <= chance * _SMALL_ERROR:
        return
    classes[label].probability = -error
    boost = max(_SMALL_ERROR / error, 1.0)
    for row in classes:
        row.probability *= boost

    bags = t.scored_bags[: t.state[0].scored_bags]
    for number in bags:
        t.bags[number].slope, t.bags[number].gradient = _slope(t, number, classes), 0.0
    for value in values:
        entry = t.values[value]
        if entry.total:
            bag = t.bags[entry.bag]
            gradient = bag.slope
            for at in cells_of(entry):
                cell = t.cells[at]
                gradient += classes[cell.label].probability * lift(t, entry.bag, cell)
            gradient *= scale_of(t, bag)
            bag.gradient += gradient
            _descend(entry, gradient, value_rate, math.sqrt(bag.scale) * _spread(t, entry))
            note_change(t, value)
    for number in bags:
        bag = t.bags[number]
        _descend(bag, bag.gradient, _BAG_RATE, math.sqrt(bag.scale))
    _descend(t.bags[PRIOR_BAG], _slope(t, PRIOR_BAG, classes), _BAG_RATE, 1.0)
    for row in classes:
        if row.events:
            _descend(row, row.probability, _BIAS_RATE, 1.0)


@inline
def _spread(t: Tables, entry: Any) -> float:
    """How far apart a value's log probabilities lie, plus their noise.

    A value that says little alone may say much beside others, and then its weight has a long way to go.
    """
    live_classes = t.state[0].live_classes
    if entry.size < live_classes:
        return _WIDEST_SPREAD
    low, high, counted = math.inf, -math.inf, 0
    for at in cells_of(entry):
        cell = t.cells[at]
        if cell.count:
            term = t.floors[entry.bag, cell.label] + lift(t, entry.bag, cell)
            low, high, counted = min(low, term), max(high, term), counted + 1
    return min(high - low + 2 / math.sqrt(entry.total), _WIDEST_SPREAD) if counted >= live_classes else _WIDEST_SPREAD


@inline
def _slope(t: Tables, bag: int, classes: Array) -> float:
    slope = 0.0
    for label, row in enumerate(classes):
        slope += row.probability * t.floors[bag, label]
    return slope


@inline
def _descend(row: Any, gradient: float, rate: float, unit: float) -> None:
    """An AdaGrad step on the weight times `unit`, so that weights of small terms move the scores as fast as others."""
    row.squares = _MEMORY * row.squares + (gradient / unit) ** 2
    row.weight -= rate * gradient / (unit * unit * math.sqrt(_DAMPING + row.squares))
    row.is_stepped = True
