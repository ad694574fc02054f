"""Gives back the memory of values, cells and bags whose counts are gone. No result changes."""

import numpy as np

from streambayes.core.jit import Array
from streambayes.core.model import Model
from streambayes.core.tables import CELL, RESERVOIR_VALUES
from streambayes.core.walk import MOST_LIVE_FIELDS

_SPARE_VALUES = 600_000  # more than the reservoir can keep alive


def is_sparse(model: Model) -> bool:
    live, bags = model.state["live_counts"], len(model.bags)
    if len(model.vocabulary) > live + _SPARE_VALUES or model.state["cells"] > 5 * live + 1_000_000:
        return True
    if bags <= MOST_LIVE_FIELDS:
        return False
    spare = bags - MOST_LIVE_FIELDS - 2 * int(np.count_nonzero(model.tables.bags["distinct"]))
    return spare > 0 and spare > _sampled_bags(model)


def compact(model: Model) -> None:
    """In place, a table at a time, since two models would not fit where one does. Drain first: all counts as stored."""
    is_kept, sampled = model.tables.values["total"] > 0, _sampled(model)
    is_kept[0] = is_kept[model.tables.reservoir["values"][sampled]] = True  # the first stands for the prior
    kept = np.flatnonzero(is_kept).astype(np.uint32)
    _pack_cells(model, kept)
    model.keep_values(kept)
    reservoir = model.tables.reservoir["values"]
    reservoir[sampled] = np.searchsorted(kept, reservoir[sampled])
    model.tables.values["is_changed"][: len(kept)] = model.tables.values["is_stepped"][: len(kept)] = False
    model.state["changed_values"] = model.state["changed_cells"] = 0


def _pack_cells(model: Model, values: Array) -> None:
    t = model.tables
    owners, cells = model.cells_of(values)
    is_counted = t.cells["count"][cells] > 0
    owners, cells = owners[is_counted], cells[is_counted]
    sizes = np.bincount(owners, minlength=len(values))
    rooms = np.where(sizes, 1 << np.frexp(sizes - 1)[1], 0)  # the next power of two
    firsts = rooms.cumsum() - rooms
    places = np.arange(len(owners)) + (firsts - sizes.cumsum() + sizes)[owners]
    model.state["cells"] = rooms.sum()
    packed = np.zeros(model.state["cells"] * 3 // 2 + 2, CELL)
    for name, source in ("count", "count"), ("stored", "count"), ("lift", "lift"), ("label", "label"):
        packed[name][places] = t.cells[source][cells]
    t.values["first"][values], t.values["size"][values] = firsts, sizes
    model.tables = t._replace(cells=packed)


def _sampled(model: Model) -> Array:
    """Which of the reservoir's places hold a value."""
    return np.arange(RESERVOIR_VALUES) < model.tables.reservoir["size"][:, None]


def _sampled_bags(model: Model) -> int:
    values = model.tables.reservoir["values"][_sampled(model)]
    return len(np.unique(model.tables.values["bag"][values]))
