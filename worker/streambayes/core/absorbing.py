"""From snapshots into a model in memory."""

from collections.abc import Sequence
from itertools import chain

import msgspec
import numpy as np

from streambayes.core.counting import count_classes, follow
from streambayes.core.jit import Array
from streambayes.core.model import Model
from streambayes.core.names import BIAS, unescape
from streambayes.core.snapshot import Snapshot
from streambayes.core.weighting import first_weight
from streambayes.settings import ModelSettings

_decode_weights = msgspec.json.Decoder(tuple[float, float]).decode_lines


def load(settings: ModelSettings, snapshot: Snapshot) -> Model:
    model = Model(settings)
    absorb(model, snapshot)
    return model


def absorb(model: Model, stored: Snapshot) -> None:
    """Takes in what Redis now holds. What the model has not yet written stays on top."""
    _follow(model, stored, are_totals=True)
    absorb_weights(model, stored.weights)
    _absorb_reservoir(model, stored.reservoir)
    absorb_progress(model, stored.progress)


def take_back(model: Model, change: Snapshot) -> None:
    """Undoes the counts of a change that Redis will not get. The weights keep their steps, which does no harm."""
    _follow(model, change, are_totals=False)


def _follow(model: Model, snapshot: Snapshot, are_totals: bool) -> None:
    labels = {name: model.add_class(unescape(name)) for name in sorted(snapshot.classes | snapshot.counts)}
    counts = snapshot.counts.values()
    values = _numbered(model, list(chain.from_iterable(counts)))
    numbers = np.fromiter(chain.from_iterable(map(dict.values, counts)), np.int64, len(values))
    owners = np.array([labels[name] for name in snapshot.counts], np.int64).repeat(list(map(len, counts)))
    done, numbers = 0, numbers if are_totals else -numbers
    while (done := follow(model.tables, values, owners, numbers, are_totals, done)) < len(values):
        model.add_cells()

    stored, steps = model.tables.classes["stored"], np.zeros(len(model.tables.classes), np.int64)
    for name, events in snapshot.classes.items():
        steps[labels[name]] = events - stored[labels[name]] if are_totals else -events
    stored += steps
    count_classes(model.tables, steps)

    if (number := snapshot.totals.get("labels")) is not None:
        step = number - model.stored_labels if are_totals else -number
        model.state["labels"] += step
        model.stored_labels += step


def _numbered(model: Model, names: Sequence[str]) -> Array:
    values = model.vocabulary.add(names)
    model.make_room()
    return values


def absorb_weights(model: Model, weights: dict[str, str]) -> None:
    """The last writer wins. Who has a step to write will be last."""
    if not weights:
        return
    biases = [name for name in weights if name.startswith(BIAS)]
    bags = [name for name in weights if name in model.bags]
    values = [name for name in weights if "=" in name and not name.startswith(BIAS)]
    value_rows = _numbered(model, values)
    class_rows = np.array([model.add_class(unescape(name.removeprefix(BIAS))) for name in biases])
    bag_rows, t = np.array([model.bags[name] for name in bags]), model.tables
    for names, rows, table in (values, value_rows, t.values), (bags, bag_rows, t.bags), (biases, class_rows, t.classes):
        if names:
            texts = "\n".join([weights[name] or f"[{first_weight(name)},0]" for name in names])
            is_free = ~table["is_stepped"][rows]
            table["weight"][rows[is_free]], table["squares"][rows[is_free]] = np.array(_decode_weights(texts))[
                is_free
            ].T


def _absorb_reservoir(model: Model, reservoir: dict[str, str]) -> None:
    samples = {int(slot): text.split("\n") for slot, text in reservoir.items()}
    values, at = _numbered(model, [name for lines in samples.values() for name in lines[1:]]), 0
    for slot, (label, *names) in samples.items():
        sample = model.tables.reservoir[slot]
        if not sample["is_changed"]:
            sample["label"], sample["size"] = model.add_class(unescape(label)) if names else 0, len(names)
            sample["values"][: len(names)] = values[at : at + len(names)]
        at += len(names)


def absorb_progress(model: Model, progress: dict[str, str]) -> None:
    model.progress.update(progress)
    if model.settings.half_life:
        model.state["halving_at"] = int(model.progress.get("halved_at") or 0) + model.settings.half_life
    if progress.get("run") and model.state["run_class"] < 0:  # a worker under way follows its own runs
        name, _, chance = progress["run"].partition("=")
        model.state["run_class"], model.state["run_chance"] = model.add_class(unescape(name)), float(chance)
