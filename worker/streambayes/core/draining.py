"""From a model in memory into snapshots."""

from collections.abc import Iterable
from itertools import compress, pairwise

import msgspec
import numpy as np

from streambayes.core.jit import Array
from streambayes.core.model import Model
from streambayes.core.names import BIAS, escape
from streambayes.core.snapshot import Snapshot

_encode_lines = msgspec.json.Encoder().encode_lines


def drain(model: Model, as_totals: bool = False) -> Snapshot:
    """What changed since the last time, which from now on counts as stored. Totals are for a model's only writer."""
    t, state = model.tables, model.state
    values = t.changed_values[: state["changed_values"]]
    change = _values(model, values, only_changes=True, as_totals=as_totals)
    _add_the_rest(model, change, only_changes=True)
    t.values["is_changed"][values] = t.values["is_stepped"][values] = False
    t.bags["is_stepped"] = t.classes["is_stepped"] = t.reservoir["is_changed"] = False
    t.classes["stored"], model.stored_labels = t.classes["events"], int(state["labels"])
    state["changed_values"] = state["changed_cells"] = 0
    return change


def dump(model: Model) -> Snapshot:
    """The whole model, written or not."""
    whole = _values(model, np.arange(len(model.vocabulary), dtype=np.uint32), only_changes=False)
    whole.progress = dict(model.progress)
    _add_the_rest(model, whole, only_changes=False)
    return whole


def _values(model: Model, values: Array, only_changes: bool, as_totals: bool = False) -> Snapshot:
    t, snapshot = model.tables, Snapshot(has_totals=as_totals)
    owners, cells = model.cells_of(values)
    counts = t.cells["count"][cells]
    order = np.flatnonzero(counts != t.cells["stored"][cells] if only_changes else counts)
    labels = t.cells["label"][cells[order]].astype(np.int16)  # which numpy sorts in linear time
    order = order[np.argsort(labels, kind="stable")]
    counts, cells = counts[order], cells[order]
    if only_changes:
        stored, t.cells["stored"][cells] = t.cells["stored"][cells], counts
        counts = counts if as_totals else counts - stored

    names = model.vocabulary.names(values)
    keys, numbers = np.array(names, object)[owners[order]].tolist(), counts.tolist()
    for label, (start, end) in enumerate(pairwise([0, *np.bincount(labels).cumsum().tolist()])):
        if start < end:
            snapshot.counts[escape(model.classes[label])] = dict(zip(keys[start:end], numbers[start:end], strict=True))
    _add_weights(snapshot, t.values.take(values), names, only_changes)
    return snapshot


def _add_the_rest(model: Model, snapshot: Snapshot, only_changes: bool) -> None:
    t, state, classes = model.tables, model.state, [escape(name) for name in model.classes]
    events = t.classes["events"] - only_changes * t.classes["stored"]
    snapshot.classes = {name: count for name, count in zip(classes, events.tolist(), strict=False) if count}
    _add_weights(snapshot, t.bags, model.bags, only_changes)
    _add_weights(snapshot, t.classes, (BIAS + name for name in classes), only_changes)

    slots = np.flatnonzero(t.reservoir["is_changed" if only_changes else "size"])
    sizes, labels, values = t.reservoir["size"][slots], t.reservoir["label"][slots], t.reservoir["values"][slots]
    names = model.vocabulary.names(values[np.arange(values.shape[1]) < sizes[:, None]])
    for slot, label, (start, end) in zip(slots, labels, pairwise([0, *sizes.cumsum().tolist()]), strict=True):
        snapshot.reservoir[str(slot)] = "\n".join([classes[label], *names[start:end]]) if start < end else ""

    if learned := int(state["labels"]) - only_changes * model.stored_labels:
        snapshot.totals["labels"] = learned
        if state["run_class"] >= 0:
            snapshot.progress["run"] = f"{classes[state['run_class']]}={float(state['run_chance'])}"


def _add_weights(snapshot: Snapshot, rows: Array, names: Iterable[str], only_changes: bool) -> None:
    chosen = rows["is_stepped"] if only_changes else (rows["squares"] > 0) | (rows["weight"] != 0)
    pairs = zip(rows["weight"][chosen].tolist(), rows["squares"][chosen].tolist(), strict=True)
    texts = _encode_lines(pairs).decode().split()
    snapshot.weights.update(zip(compress(names, chosen.tolist()), texts, strict=True))
