"""Models for the tests of `inspect` and `explain`, learned by the real pipeline."""

import json

from streambayes.core.draining import dump
from streambayes.core.standalone import Standalone
from streambayes.core.stored_settings import meta_of
from streambayes.settings import resolve

TICKETS = [
    {"text": "refund my card", "channel": "email", "label": "billing"},
    {"text": "refund please", "channel": "chat", "label": "billing"},
    {"text": "app crash", "channel": "chat", "label": "tech"},
]


def feed(classifier, events):
    """Returns the predictions."""
    values = [json.dumps(event).encode() for event in events]
    outcomes = classifier.feed("test", range(len(values)), values)
    return [prediction for _, outcome in outcomes for prediction in outcome.predictions]


def trained(events, **given):
    classifier = Standalone(resolve(given))
    feed(classifier, events)
    return classifier


def snapshot_of(events, **given):
    classifier = trained(events, **given)
    snapshot = dump(classifier.model)
    classifier.tally.drain_into(snapshot)
    snapshot.meta = meta_of(classifier.settings)
    return snapshot
