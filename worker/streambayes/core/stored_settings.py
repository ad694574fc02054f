"""The settings in a model's `meta` hash, and which changes to them its counts allow."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec

from streambayes.core.features import matches
from streambayes.core.names import FIELD_PAIR, bag_of, field_of, unescape
from streambayes.core.snapshot import Snapshot
from streambayes.errors import SettingsError, StreambayesError
from streambayes.settings import Fields, Layer, ModelSettings, Settings, resolve

FORMAT = "1"
_MEANINGS = ("text", "category", "number", "positional")


def meta_of(settings: ModelSettings) -> dict[str, str]:
    texts = {name: msgspec.json.encode(value).decode() for name, value in settings.stored().items()}
    return {"format": FORMAT, "changed_at": f"{time.time():.6f}", **texts}


def stored_in(meta: Mapping[str, str]) -> dict[str, Any]:
    if meta.get("format", FORMAT) != FORMAT:
        raise StreambayesError(f"the model has format {meta['format']}, and this release reads {FORMAT}: upgrade it")
    try:
        return {name: msgspec.json.decode(meta[name]) for name in ModelSettings.__struct_fields__ if name in meta}
    except msgspec.DecodeError:
        raise StreambayesError("a setting in the model's meta hash is not JSON: delete that entry") from None


def settings_for(given: Layer, model: Snapshot) -> Settings:
    """What the user gave, over what the model has stored. Refuses a change that would give counts another meaning."""
    stored = stored_in(model.meta)
    settings, before = resolve(given, stored), msgspec.convert(stored.get("fields", {}), Fields)
    changed = [name for name in _MEANINGS if getattr(before, name) != getattr(settings.fields, name)]
    bags = {bag_of(name) for counts in model.counts.values() for name in counts} if changed else set()
    paths = sorted({unescape(field_of(bag)) for bag in bags if FIELD_PAIR not in bag})
    for name in changed:
        old, new = getattr(before, name), getattr(settings.fields, name)
        if path := next((path for path in paths if matches(path, old) != matches(path, new)), None):
            raise SettingsError(
                f"fields.{name} is {list(old)} in the model and {list(new)} here, which would give the counts of the "
                f"field {path!r} another meaning. Keep the model's setting; or stop the workers, run `streambayes "
                f"forget --field {path}` or `streambayes reset`, and start again; or use another --model"
            )
    return settings


def differences(old: Layer, new: Layer) -> list[str]:
    """Such as `alpha: 1.0 -> 0.5`."""
    found = []
    for name, value in new.items():
        if name == "fields":
            found += [f"fields.{each}" for each in differences(old.get(name, {}), value)]
        elif name in old and old[name] != value:
            found.append(f"{name}: {old[name]!r} -> {value!r}")
    return found
