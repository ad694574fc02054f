"""How a model's workers come to have the same settings, and keep them when Redis loses data."""

import logging
from collections.abc import Callable, Collection, Iterable
from typing import Any

import msgspec

from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import differences, meta_of, settings_for, stored_in
from streambayes.kafka.protocol import Committed
from streambayes.settings import Layer, ModelSettings, Settings, merged, resolve
from streambayes.store import Writer
from streambayes.worker.positions import Mark

log = logging.getLogger(__name__)
_MOST_NOTED_BYTES = 3500  # a broker takes 4,096 with each offset


def warn_of_other_outputs(offsets: Iterable[Committed | None], settings: Settings) -> None:
    notes = (Mark.parse(each.note) for each in offsets if each)
    if others := {note.output for note in notes if note} - {"", settings.output_topic}:
        log.warning(
            "this model's predictions went to %s until now, and this worker's go to %s; "
            "all of a model's workers need the same output_topic",
            ", ".join(sorted(others)),
            settings.output_topic,
        )


def agree_on_settings(
    given: Layer, known: Snapshot, model: Snapshot, store: Writer, group_offsets: Callable[[], Collection[Committed]]
) -> Settings:
    """Writes them to the model if they differ. `known` is what this worker last saw of it, if anything.

    At the start, this worker's settings win. From then on the latest do, also if Redis has lost them.
    """
    if not known.meta:
        settings = settings_for(given if model.meta else merged(_from_notes(group_offsets()), given), model)
        meta = meta_of(settings)
    else:
        is_repaired = model.meta and model.repairs.keys() - known.repairs.keys()  # an import may bring older ones
        meta = model.meta if is_repaired else max(model.meta, known.meta, key=_changed_at)
        own = {name: value for name, value in given.items() if name not in ModelSettings.__struct_fields__}
        settings = resolve(own, stored_in(meta))
        for difference in differences(stored_in(known.meta), stored_in(meta)):
            log.warning("another process changed a setting of the model: %s", difference)
    if stored_in(meta) != stored_in(model.meta):
        change = Snapshot(meta=meta, progress={"generation": meta["changed_at"]})
        store.write(change, Snapshot(progress={"generation": model.progress.get("generation", "")}))
        for difference in differences(stored_in(model.meta), stored_in(meta)):
            log.warning("changed a setting for all of the model's workers: %s", difference)
            if difference.startswith(("label_field", "fields.root")) and model.offsets:
                log.warning("that holds for new records; `streambayes reset` learns the earlier ones again")
        model.apply(change)
    return settings


def noted(settings: ModelSettings) -> dict[str, Any]:
    """What to commit with the group's offsets, for a worker that starts after Redis has lost the settings."""
    chosen = _beyond(ModelSettings().stored(), settings.stored())
    return chosen if len(msgspec.json.encode(chosen)) <= _MOST_NOTED_BYTES else {}


def _beyond(defaults: Layer, stored: Layer) -> dict[str, Any]:
    changed = {name: value for name, value in stored.items() if value != defaults[name]}
    return changed | ({"fields": _beyond(defaults["fields"], stored["fields"])} if "fields" in changed else {})


def _from_notes(offsets: Collection[Committed]) -> Layer:
    notes = filter(None, (Mark.parse(each.note) for each in offsets))
    if settings := next((note.settings for note in notes), {}):
        log.warning("Redis has lost the model's settings; the consumer group had these: %s", ", ".join(settings))
    return settings


def _changed_at(meta: dict[str, str]) -> float:
    return float(meta.get("changed_at", 0))
