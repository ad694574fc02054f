"""The model as the kernels see it: flat arrays of records."""

from typing import NamedTuple

import numpy as np

from streambayes.core.jit import Array

PRIOR_BAG = 0
FRESH, ALL_STALE = -1, -2
RESERVOIR_EVENTS = 1000
RESERVOIR_VALUES = 512  # of a longer event, the reservoir keeps this many
SHOWN_CLASSES = 10


def _record(**types: object) -> np.dtype[np.void]:
    return np.dtype(list(types.items()), align=True)


STATE = _record(
    alpha="f8",
    is_weighted="?",
    min_confidence="f8",
    has_thresholds="?",
    most_counts="i8",
    halving_at="i8",  # the number of labels at which the next halving is due
    classes="i8",  # rows in use of `classes`
    values="i8",  # rows in use of `values`
    cells="i8",  # rows in use of `cells`
    live_classes="i8",  # those that have events
    live_fields="i8",
    live_counts="i8",
    events="i8",  # summed over the classes
    labels="i8",  # ever learned; it only grows
    changed_values="i8",  # rows in use of `changed_values`
    changed_cells="i8",
    scored_bags="i8",  # rows in use of `scored_bags`
    pair_scale="f8",  # of the event last scored
    best_score="f8",  # likewise
    leaders=("i8", SHOWN_CLASSES),  # while ranking
    run_class="i8",  # the latest label, and the chance that it repeats this often in a shuffled stream
    run_chance="f8",
)
# `weight` is learned from the stream, and `squares` sums its squared gradients, which set its step size.
_LEARNED = {"weight": "f8", "squares": "f8", "is_stepped": "?"}
# `stored` is what Redis has, or is about to have; the difference from the count is still to be written.
CLASS = _record(
    events="i8",
    stored="i8",
    rank="u2",  # among the names, in order
    holder="u2",  # the class whose rank is this one's number
    threshold="f8",
    score="f8",
    probability="f8",
    **_LEARNED,
)
BAG = _record(
    field="i8",
    scale="f8",
    is_pair="?",
    is_field_pair="?",
    distinct="i8",  # V[f]
    stale="i8",  # FRESH, ALL_STALE, or the one class whose floor is out of date
    is_scored="?",
    load="f8",  # while scoring: the summed weights of the event's values
    slope="f8",  # while stepping: the gradient for a value with no counts
    gradient="f8",
    **_LEARNED,
)
# Indices are unsigned, which spares numba a check for negative ones.
# A value's cells lie side by side, from `first`, with room up to the next power of two.
VALUE = _record(total="i8", **_LEARNED, is_changed="?", bag="u4", first="u4", size="u4")
CELL = _record(count="i8", stored="i8", lift="f8", label="u4")
SAMPLE = _record(label="i8", size="i4", is_changed="?", values=("u4", RESERVOIR_VALUES))

VERDICT = _record(
    label="i4",  # -1 if the model abstains
    reason="i4",
    confidence="f8",
    learned="i8",
    shown="i4",
    ranked=("i4", SHOWN_CLASSES),
    probabilities=("f8", SHOWN_CLASSES),
    rival="i4",  # the best class other than the chosen one
    margin="f8",  # the chosen class's score less the rival's
    baseline="f8",  # the part of the margin that is due to the prior and the biases
    majority="i4",
    truth="f8",  # the probability given to the event's own label; -1 for a class's first event
)


class Tables(NamedTuple):
    """ln P(v | c, f) is the bag's `floor` for the class, which is what a count of zero scores, plus the cell's `lift`.

    So only counts above zero take up room. The prior is a bag with no values, whose floor is ln(events + 1).
    """

    state: Array
    classes: Array
    fields: Array  # the number of each field's bags that have counts
    bags: Array
    sums: Array  # N[f, c]
    floors: Array  # [f, c]
    values: Array
    cells: Array
    changed_values: Array
    scored_bags: Array
    reservoir: Array


def new_tables() -> Tables:
    return Tables(
        state=np.zeros(1, STATE),
        classes=np.zeros(2, CLASS),
        fields=np.zeros(1, np.int32),
        bags=np.zeros(1, BAG),
        sums=np.zeros((1, 2), np.int64),
        floors=np.zeros((1, 2)),
        values=np.zeros(1024, VALUE),
        cells=np.zeros(1024, CELL),
        changed_values=np.zeros(1024, np.uint32),
        scored_bags=np.zeros(1, np.uint32),
        reservoir=np.zeros(RESERVOIR_EVENTS, SAMPLE),
    )
