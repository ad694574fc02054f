"""Labeled streams, and the same events as the peers need them."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from streambayes.core.features import Featurizer
from streambayes.core.values import UNSPACED_SCRIPTS, fold, text_of
from streambayes.settings import Fields

Event = dict[str, Any]
"""A flat JSON object with its class, as text, in `label`."""

_UNSPACED = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_SCRIPTS)
_words = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+").findall
character_pairs = re.compile(rf"(?=([{_UNSPACED}]{{2}}))").findall  # the usual stand-in for such a script's words
_is_prose = re.compile(rf"[\s{_UNSPACED}]").search


class Example(NamedTuple):
    words: list[str]
    categories: dict[str, str]
    numbers: dict[str, float]
    label: str

    @property
    def counts(self) -> dict[str, int]:
        return Counter([*self.words, *(f"{field}={value}" for field, value in self.categories.items())])


def read_streams(folder: Path) -> dict[str, list[Event]]:
    paths = sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.gz")])
    return {path.name.partition(".")[0]: _read(path) for path in paths}


def _read(path: Path) -> list[Event]:
    """Leaves out, for every contestant, the events with nothing to go by, such as a message that is just a smiley."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    featurizer = Featurizer(Fields(ignore=("id", "label")))
    events = filter(featurizer.features, map(json.loads, data.splitlines()))
    return [event | {"label": text_of(event["label"])} for event in events]


def examples_of(events: list[Event]) -> list[Example]:
    """The peers are told which fields are text: those that mostly hold several words."""
    prose = Counter(field for event in events for field, value in event.items() if _is_prose(str(value)))
    texts = {field for field, count in prose.items() if 2 * count > len(events)}
    return [_example(event, texts) for event in events]


def _example(event: Event, texts: set[str]) -> Example:
    example = Example([], {}, {}, event["label"])
    for field, value in event.items():
        if field in ("id", "label") or value is None:
            continue
        if field in texts:
            text = fold(str(value))
            example.words.extend(f"{field}={word}" for word in _words(text) + character_pairs(text))
        elif isinstance(value, str):
            example.categories[field] = value
        else:
            example.numbers[field] = float(value)
    return example
