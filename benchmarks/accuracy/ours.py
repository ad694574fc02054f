"""Runs streambayes as `pipe` and `evaluate` do."""

from typing import Any

import msgspec
import numpy as np

from benchmarks.accuracy.answers import Answers
from benchmarks.accuracy.streams import Event
from streambayes.core.classifier import Outcome
from streambayes.core.standalone import Standalone
from streambayes.core.tally import Tests
from streambayes.settings import resolve


def prequential_tests(events: list[Event], **settings: Any) -> Tests:
    """Tests on each event, then learns it."""
    outcomes = _feed(Standalone(resolve(settings)), events)
    labels, verdicts = zip(*(outcome.tests for outcome in outcomes), strict=True)
    return Tests(np.concatenate(labels), np.concatenate(verdicts))


def streambayes(events: list[Event], **settings: Any) -> Answers:
    tests = prequential_tests(events, **settings)
    return Answers(~tests.are_wrong, tests.verdicts["confidence"], tests.verdicts["truth"])


def held_out_accuracy(training: list[Event], held_out: list[Event], **settings: Any) -> float:
    outcomes = _feed(Standalone(resolve(settings)), [*training, *(event | {"label": None} for event in held_out)])
    guesses = [prediction.label for outcome in outcomes for prediction in outcome.predictions]
    return 100 * sum(guess == event["label"] for guess, event in zip(guesses, held_out, strict=True)) / len(held_out)


def _feed(classifier: Standalone, events: list[Event]) -> list[Outcome]:
    values = list(map(msgspec.json.encode, events))
    outcomes = [outcome for _, outcome in classifier.feed("benchmark", range(len(values)), values)]
    if reasons := [reason for outcome in outcomes for reason in outcome.refused.values()]:
        raise ValueError(f"the stream has an event that only the peers would be tested on: {reasons[0]}")
    return outcomes
