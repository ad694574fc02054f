"""What takes counts away by itself: ageing with `half_life`, and pruning at the size limit.

Chance is drawn from the names, so that every copy of a model would do the same.
"""

import logging
from collections import Counter
from itertools import compress
from zlib import crc32

import numpy as np

from streambayes.core.absorbing import absorb_progress, absorb_weights
from streambayes.core.counting import count_classes, count_values
from streambayes.core.jit import Array
from streambayes.core.model import Model
from streambayes.core.names import FIELD_PAIR
from streambayes.core.nametable import digest_names
from streambayes.core.snapshot import Snapshot
from streambayes.core.tables import PRIOR_BAG
from streambayes.core.walk import MOST_LIVE_FIELDS

log = logging.getLogger(__name__)
_KEPT_SHARE = 2 / 3  # of a limit, so that pruning is seldom


def keep_up(model: Model) -> Snapshot:
    """Does whatever is due. Returns what Redis needs to know of it besides the counts, which `drain` gives."""
    state, progress = model.state, {}
    if state["labels"] >= state["halving_at"]:
        halvings = int(model.progress.get("halvings") or 0) + 1
        _halve(model, halvings)
        late = (state["labels"] - state["halving_at"]) % model.settings.half_life
        progress = {"halvings": str(halvings), "halved_at": str(state["labels"] - late)}
    is_too_large = state["live_fields"] > MOST_LIVE_FIELDS or state["live_counts"] > state["most_counts"]
    if state["live_fields"] > MOST_LIVE_FIELDS:
        _drop_rare_fields(model)
    if state["live_counts"] > state["most_counts"]:
        _drop_rare_values(model)

    if not (progress or is_too_large):
        return Snapshot()
    progress["upkeeps"] = str(int(model.progress.get("upkeeps") or 0) + 1)
    absorb_progress(model, progress)
    return Snapshot(progress=progress, weights=_reset_idle_weights(model))


def _halve(model: Model, seed: int) -> None:
    """An odd count rounds up or down by a coin, so that counts of 1 neither all stay nor all go."""
    t, values = model.tables, _live_values(model)
    owners, cells = model.cells_of(values)
    counts, labels = t.cells["count"][cells], t.cells["label"][cells].astype(np.int64)
    salts = np.array([crc32(name.encode()) << 24 ^ seed for name in model.classes])
    kept = (counts + (_digests(model, values[owners], salts[labels]) & 1)) // 2
    count_values(t, values[owners], labels, kept - counts)

    events = t.classes["events"][: len(salts)]
    halved = (events + (_digests(model, np.zeros(len(salts), np.uint32), salts) & 1)) // 2
    has_counts = t.sums[:, : len(salts)].any(axis=0)
    count_classes(t, np.maximum(halved, has_counts & (events > 0)) - events)


def _drop_rare_fields(model: Model) -> None:
    values = _live_values(model)
    fields = _fields_of(model, values)
    totals, names = np.bincount(fields, model.tables.values["total"][values]).tolist(), list(model.fields)
    live = [field for field, total in enumerate(totals) if total and FIELD_PAIR not in names[field]]
    live.sort(key=lambda field: (totals[field], crc32(names[field].encode()), names[field]))
    rare = live[: len(live) - int(_KEPT_SHARE * MOST_LIVE_FIELDS)]
    _drop(model, values[np.isin(fields, rare)])
    [(pattern, _)] = Counter("".join(names[field].partition(".")[:2]) for field in rare).most_common(1)
    log.warning(
        "the model has over %s fields, so the rarest %s go; %s",
        f"{MOST_LIVE_FIELDS:,}",
        f"{len(rare):,}",
        f"add {pattern + '*'!r} to fields.ignore"
        if pattern.endswith(".")
        else "list the useful ones in fields.include",
    )


def _drop_rare_values(model: Model) -> None:
    """Takes the rarest value of whichever field is then the largest, again and again."""
    t, values = model.tables, _live_values(model)
    owners, cells = model.cells_of(values)
    sizes = np.bincount(owners[t.cells["count"][cells] > 0])
    del owners, cells
    fields, digests = _fields_of(model, values), _digests(model, values, np.full(len(values), model.state["labels"]))
    order = np.lexsort((digests, t.values["total"][values], fields))
    field_sizes = np.empty_like(sizes)  # as they will be when each value's turn comes
    field_sizes[order] = np.bincount(fields, sizes).cumsum()[fields[order]] - sizes[order].cumsum() + sizes[order]
    order = np.lexsort((digests, -field_sizes))
    excess = model.state["live_counts"] - int(_KEPT_SHARE * model.state["most_counts"])
    rare = order[: np.searchsorted(sizes[order].cumsum(), excess) + 1]
    _drop(model, values[rare])
    log.warning(
        "the model has over %s counts, so the rarest values of the field %r go; if it holds ids or times, "
        "add it to fields.ignore",
        f"{model.state['most_counts']:,}",
        list(model.fields)[fields[order[0]]],
    )


def _drop(model: Model, values: Array) -> None:
    owners, cells = model.cells_of(values)
    dropped = model.tables.cells.take(cells)
    count_values(model.tables, values[owners], dropped["label"].astype(np.int64), -dropped["count"])


def _reset_idle_weights(model: Model) -> dict[str, str]:
    values, bags = model.tables.values, model.tables.bags
    idle_values = np.flatnonzero((values["total"] == 0) & (values["squares"] > 0))
    is_idle = (bags["distinct"] == 0) & (bags["squares"] > 0)
    is_idle[PRIOR_BAG] = values["is_stepped"][idle_values] = bags["is_stepped"][is_idle] = False
    idle = dict.fromkeys([*model.vocabulary.names(idle_values), *compress(model.bags, is_idle.tolist())], "")
    absorb_weights(model, idle)
    return idle


def _live_values(model: Model) -> Array:
    return np.flatnonzero(model.tables.values["total"]).astype(np.uint32)


def _fields_of(model: Model, values: Array) -> Array:
    return np.take(model.tables.bags["field"], model.tables.values["bag"][values])


def _digests(model: Model, values: Array, seeds: Array) -> Array:
    digests = seeds.astype(np.int64)
    digest_names(model.vocabulary.table, values, digests)
    return digests
