"""The kernel that goes through a batch in order, so that each verdict reflects exactly the labels before it."""

from streambayes.core.counting import count_event, has_room
from streambayes.core.jit import Array, inline, kernel, prefetch
from streambayes.core.judging import judge
from streambayes.core.tables import RESERVOIR_VALUES, Tables
from streambayes.core.weighting import learn_weights, step_on

CLASSIFY, LEARN, UNLEARN, STUDY = range(4)  # to study is to step on an event that another worker counts
MOST_LIVE_FIELDS = 10_000


@kernel
def walk(
    t: Tables, values: Array, bounds: Array, actions: Array, labels: Array, verdicts: Array, shares: Array, start: int
) -> tuple[int, bool]:
    """Returns how far it came, and whether it stopped for upkeep. Otherwise it stops early only for lack of room."""
    state = t.state[0]
    for row in range(start, len(actions)):
        first, last, action, label = bounds[row], bounds[row + 1], actions[row], labels[row]
        event, verdict = values[first:last], verdicts[row]
        _look_ahead(t, values, bounds, row)
        if action != CLASSIFY and not has_room(t, len(event) + RESERVOIR_VALUES):
            return row, False
        if action == STUDY:
            step_on(t, event, label, False, state.labels + row + 1, False)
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
            return row + 1, True
    return len(actions), False


@inline
def _look_ahead(t: Tables, values: Array, bounds: Array, row: int) -> None:
    if row + 3 < len(bounds):
        for value in values[bounds[row + 1] : bounds[row + 2]]:
            prefetch(t.cells, t.values[value].first)
        for value in values[bounds[row + 2] : bounds[row + 3]]:
            prefetch(t.values, value)


@inline
def _is_due(t: Tables) -> bool:
    state = t.state[0]
    is_too_large = state.live_counts > state.most_counts or state.live_fields > MOST_LIVE_FIELDS
    return bool(is_too_large or state.labels >= state.halving_at)
