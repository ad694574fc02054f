"""Kernels that score one event against the counts."""

import math
from typing import Any

import numpy as np

from streambayes.core.counting import cells_of
from streambayes.core.jit import Array, inline, routine
from streambayes.core.tables import FRESH, PRIOR_BAG, Tables

ZERO_COUNT = math.log(1e-7)  # what a count of zero scores without smoothing
_NEGLIGIBLE = -40.0  # a score this far below the best has a probability under 1e-17
_FULL_PAIRS = 22  # more pairs of fields than this mostly repeat each other, so they share the say of this many


@routine
def score(t: Tables, values: Array, is_weighted: bool) -> None:
    """Sets each class's score and probability. A value that no class has seen is skipped."""
    state, classes = t.state[0], t.classes[: t.state[0].classes]
    for label, row in enumerate(classes):
        row.score = baseline(t, label, is_weighted)
    _list_bags(t, values)
    is_smoothed = state.alpha > 0  # read once, so that the compiler can take the test out of the loop
    for value in values:
        entry = t.values[value]
        if entry.total:
            weight = weight_of(t, entry, is_weighted)
            t.bags[entry.bag].load += weight
            for at in cells_of(entry):
                cell = t.cells[at]
                classes[cell.label].score += weight * (cell.lift if is_smoothed else lift(t, entry.bag, cell))
    for bag in t.scored_bags[: state.scored_bags]:
        load = t.bags[bag].load
        for label, row in enumerate(classes):
            row.score += load * t.floors[bag, np.uint64(label)]
    state.best_score = _softmax(classes)


@inline
def baseline(t: Tables, label: int, is_weighted: bool) -> float:
    """A class's score before any value."""
    row = t.classes[label]
    if not row.events:
        return -math.inf
    return (
        float(row.weight + t.bags[PRIOR_BAG].weight * t.floors[PRIOR_BAG, label])
        if is_weighted
        else math.log(row.events)
    )


@inline
def weight_of(t: Tables, entry: Any, is_weighted: bool) -> float:
    """What a value's log probability is multiplied by."""
    bag = t.bags[entry.bag]
    if is_weighted:
        return float(scale_of(t, bag) * (bag.weight + entry.weight))
    return 0.0 if bag.is_pair else float(bag.scale)


@inline
def scale_of(t: Tables, bag: Any) -> float:
    return float(t.state[0].pair_scale if bag.is_field_pair else bag.scale)


@inline
def lift(t: Tables, bag: int, cell: Any) -> float:
    if t.state[0].alpha or not cell.count:
        return float(cell.lift)
    return float(cell.lift - math.log(t.sums[bag, cell.label]) - ZERO_COUNT)


@inline
def log_probability(t: Tables, entry: Any, label: int) -> float:
    """ln P(v | c, f), for a value of the event last scored."""
    for at in cells_of(entry):
        cell = t.cells[at]
        if cell.label == label:
            return float(t.floors[entry.bag, label] + lift(t, entry.bag, cell))
    return float(t.floors[entry.bag, label])


@inline
def _list_bags(t: Tables, values: Array) -> None:
    state, listed, field_pairs = t.state[0], 0, 0
    for value in values:
        entry = t.values[value]
        bag = t.bags[entry.bag]
        if entry.total and not bag.is_scored:
            bag.is_scored, bag.load = True, 0.0
            t.scored_bags[listed] = entry.bag
            listed += 1
            field_pairs += bag.is_field_pair
    state.scored_bags = listed
    state.pair_scale = _FULL_PAIRS / max(field_pairs, _FULL_PAIRS)
    for number in t.scored_bags[:listed]:
        bag = t.bags[number]
        bag.is_scored = False
        if bag.stale != FRESH:
            for label in range(max(bag.stale, 0), bag.stale + 1 if bag.stale >= 0 else state.classes):
                mass = t.sums[number, label] + state.alpha * bag.distinct
                t.floors[number, label] = math.log(state.alpha / mass) if state.alpha else ZERO_COUNT
            bag.stale = FRESH


@inline
def _softmax(classes: Array) -> float:
    """Returns the best score."""
    best, total = -math.inf, 0.0
    for row in classes:
        best = max(best, row.score)
    for row in classes:
        row.probability = math.exp(row.score - best) if row.score - best > _NEGLIGIBLE else 0.0
        total += row.probability
    share = 1 / total if total else 0.0
    for row in classes:
        row.probability *= share
    return best
