"""Kernels that change counts, and keep what is derived from them in step."""

import math
from typing import Any

from streambayes.core.jit import Array, inline, kernel, routine
from streambayes.core.tables import ALL_STALE, FRESH, PRIOR_BAG, Tables


@routine
def count_event(t: Tables, values: Array, label: int, change: int) -> None:
    for value in values:
        count_value(t, value, label, change)
    count_class(t, label, change)


@inline
def count_class(t: Tables, label: int, change: int) -> None:
    state, before = t.state[0], t.classes[label].events
    after = t.classes[label].events = max(before + change, 0)
    state.events += after - before
    state.live_classes += (after > 0) - (before > 0)
    t.floors[PRIOR_BAG, label] = math.log(after + 1)


@inline
def count_value(t: Tables, value: int, label: int, change: int) -> bool:
    """Returns whether the count changed: it never goes below zero."""
    state, row, cell = t.state[0], t.values[value], _cell(t, value, label)
    change = max(change, -cell.count)
    if change == 0:
        return False
    state.changed_cells += (cell.count + change != cell.stored) - (cell.count != cell.stored)
    state.live_counts += (cell.count + change > 0) - (cell.count > 0)
    cell.count += change
    cell.lift = math.log(1 + cell.count / state.alpha) if state.alpha else math.log(max(cell.count, 1))
    note_change(t, value)

    bag = t.bags[row.bag]
    t.sums[row.bag, label] += change
    bag.stale = label if bag.stale in (FRESH, label) else ALL_STALE
    appeared = (row.total + change > 0) - (row.total > 0)
    row.total += change
    if appeared:
        bag.distinct += appeared
        bag.stale = ALL_STALE
        if bag.distinct == (appeared > 0) and not bag.is_field_pair:  # the bag's first value came, or its last went
            t.fields[bag.field] += appeared
            state.live_fields += appeared if t.fields[bag.field] == (appeared > 0) else 0
    return True


@inline
def note_change(t: Tables, value: int) -> None:
    if not t.values[value].is_changed:
        t.values[value].is_changed = True
        t.changed_values[t.state[0].changed_values] = value
        t.state[0].changed_values += 1


@inline
def has_room(t: Tables, values: int) -> bool:
    """Whether this many values can each gain a cell, though they must all move to do so."""
    state = t.state[0]
    return bool(state.cells + min(2 * values * state.classes, 2 * state.cells + values) <= len(t.cells))


@inline
def cells_of(value: Any) -> range:
    return range(value.first, value.first + value.size)


@inline
def _cell(t: Tables, value: int, label: int) -> Any:
    row, state = t.values[value], t.state[0]
    for at in cells_of(row):
        cell = t.cells[at]
        if cell.label == label:
            return cell
    if row.size & (row.size - 1) == 0:  # zero or a power of two, so there is no room
        for offset, at in enumerate(cells_of(row)):
            t.cells[state.cells + offset] = t.cells[at]
        row.first = state.cells
        state.cells += max(2 * row.size, 1)
    cell = t.cells[row.first + row.size]
    row.size += 1
    cell.label = label
    return cell


@kernel
def count_values(t: Tables, values: Array, labels: Array, changes: Array) -> None:
    for index, value in enumerate(values):
        count_value(t, value, labels[index], changes[index])


@kernel
def count_classes(t: Tables, changes: Array) -> None:
    for label, change in enumerate(changes):
        count_class(t, label, change)


@kernel
def follow(t: Tables, values: Array, labels: Array, numbers: Array, are_totals: bool, start: int) -> int:
    """Moves counts together with what is stored of them, to new totals or by steps. What is unwritten stays on top.

    Returns how far it had room.
    """
    state = t.state[0]
    for index in range(start, len(values)):
        if not has_room(t, 1):
            return index
        value, label = values[index], labels[index]
        row, cell = t.values[value], _cell(t, value, label)
        change = numbers[index] - cell.stored if are_totals else numbers[index]
        was_changed, changed_cells = row.is_changed, state.changed_cells
        row.is_changed = True  # keeps it off the list of changes
        count_value(t, value, label, change)
        cell.stored += change
        row.is_changed, state.changed_cells = was_changed, changed_cells
    return len(values)


@kernel
def list_cells(t: Tables, values: Array, found: Array) -> None:
    """Fills `found` with the indices of these values' cells."""
    at = 0
    for value in values:
        for cell in cells_of(t.values[value]):
            found[at] = cell
            at += 1
