"""The kernel that goes through a batch in order, so that each verdict reflects exactly the labels before it."""

from streambayes.core.counting import count_event, has_room
from streambayes.core.jit import Array, inline, kernel, prefetch
from streambayes.core.judging import judge
from streambayes.core.nametable import COUNT, NameTable
from streambayes.core.tables import RESERVOIR_VALUES, Tables
from streambayes.core.vocabulary import Encoding, Queue, encode_from, find_bag
from streambayes.core.weighting import learn_weights, step_on

CLASSIFY, LEARN, UNLEARN, STUDY = range(4)  # to study is to step on an event that another worker counts
MOST_LIVE_FIELDS = 10_000
_CELLS_AHEAD = 12
DONE, UPKEEP_DUE, NEEDS_NAMES, NEEDS_ROWS, NEEDS_CELLS = range(5)


@kernel
def walk(
    t: Tables,
    names: NameTable,
    bags: NameTable,
    queue: Queue,
    encoding: Encoding,
    actions: Array,
    labels: Array,
    verdicts: Array,
    shares: Array,
    progress: tuple[int, int, int],
) -> tuple[int, tuple[int, int, int]]:
    """Numbers the rows' values and then acts on the rows, in one call, so that no step waits for the GIL.

    Returns why it stopped, and the progress to go on from: the rows numbered, their bytes, and the rows acted on.
    """
    numbered, at, done = progress
    numbered, at = encode_from(names, queue, encoding, actions, numbered, at)
    if numbered < len(actions):
        return NEEDS_NAMES, (numbered, at, done)
    if not _place_values(t, names, bags):
        return NEEDS_ROWS, (numbered, at, done)
    stop, done = _act(t, encoding.values, encoding.bounds, actions, labels, verdicts, shares, done)
    return stop, (numbered, at, done)


@inline
def _place_values(t: Tables, names: NameTable, bags: NameTable) -> bool:
    """Gives new values their rows, if there are rows to spare and their bags are known."""
    state = t.state[0]
    for value in range(state["values"], names.header[COUNT]):
        bag = find_bag(names, value, bags, False)
        if bag < 0 or value >= len(t.values):
            return False
        t.values[value].bag, state["values"] = bag, value + 1
    return True


@inline
def _act(
    t: Tables, values: Array, bounds: Array, actions: Array, labels: Array, verdicts: Array, shares: Array, start: int
) -> tuple[int, int]:
    state = t.state[0]
    for row in range(start, len(actions)):
        first, last, action, label = bounds[row], bounds[row + 1], actions[row], labels[row]
        event, verdict = values[first:last], verdicts[row]
        _look_ahead(t, values, bounds, row)
        if action != CLASSIFY and not has_room(t, len(event) + RESERVOIR_VALUES):
            return NEEDS_CELLS, row
        if action == STUDY:
            step_on(t, event, label, False, state.labels + row + 1)
            continue
        if action != UNLEARN:
            is_scored = judge(t, event, verdict, shares[first:last])
        if action == LEARN:
            verdict.truth = t.classes[label].probability if t.classes[label].events else -1.0
            if state.is_weighted:
                learn_weights(t, event, label, is_scored)
            state.labels += 1
        if action != CLASSIFY:
            count_event(t, event, label, 1 if action == LEARN else -1)
        if action == LEARN and _is_due(t):
            return UPKEEP_DUE, row + 1
    return DONE, len(actions)


@inline
def _look_ahead(t: Tables, values: Array, bounds: Array, row: int) -> None:
    if row + 3 < len(bounds):
        for value in values[bounds[row + 1] : bounds[row + 2]]:
            entry = t.values[value]
            for step in range(0, _CELLS_AHEAD, 2):  # two share a cache line
                prefetch(t.cells, entry.first + min(step, entry.size - 1))
        for value in values[bounds[row + 2] : bounds[row + 3]]:
            prefetch(t.values, value)


@inline
def _is_due(t: Tables) -> bool:
    state = t.state[0]
    is_too_large = state.live_counts > state.most_counts or state.live_fields > MOST_LIVE_FIELDS
    return bool(is_too_large or state.labels >= state.halving_at)
