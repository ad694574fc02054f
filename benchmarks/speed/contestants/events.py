"""The peers' way from bytes to features and from probabilities to bytes. It does the least that the job allows."""

import re
from collections.abc import Callable, Collection, Iterable
from operator import itemgetter
from typing import Any

import msgspec

Answer = Callable[[list[bytes]], list[bytes]]
"""Learns a batch's labeled events, and returns the predictions for the others."""

decode, encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode
_words, _probability = re.compile(r"\w+").findall, itemgetter(1)


class Prediction(msgspec.Struct, gc=False):
    id: int
    label: str | None
    confidence: float
    probabilities: dict[str, float]


def features(event: dict[str, Any], text_fields: Collection[str]) -> list[str]:
    """A text gives its words, and any other value one feature."""
    found = []
    for name, value in event.items():
        if name in text_fields:
            found += _words(value.lower())
        elif type(value) is dict:
            found += [f"{name}.{inner}" for inner in features(value, ())]
        elif type(value) is list:
            found += [f"{name}={item}" for item in value]
        else:
            found.append(f"{name}={value}")
    return found


def parse(value: bytes, text_fields: Collection[str]) -> tuple[int, str | None, list[str]]:
    event = decode(value)
    return event.pop("id"), event.pop("label", None), features(event, text_fields)


def prediction(event_id: int, probabilities: Iterable[tuple[str, float]]) -> bytes:
    best = sorted(probabilities, key=_probability, reverse=True)[:10]
    return encode(Prediction(event_id, *(best[0] if best else (None, 0.0)), dict(best)))


def one_by_one(
    text_fields: Collection[str],
    learn: Callable[[list[str], str], object],
    classify: Callable[[list[str]], Iterable[tuple[str, float]]],
) -> Answer:
    def answer(values: list[bytes]) -> list[bytes]:
        predictions = []
        for value in values:
            event_id, label, found = parse(value, text_fields)
            if label is None:
                predictions.append(prediction(event_id, classify(found)))
            else:
                learn(found, label)
        return predictions

    return answer
