"""Tests a model on labeled events without learning them."""

import numpy as np

from streambayes.core.classifier import MOST_CLASSES
from streambayes.core.events import Events
from streambayes.core.model import Model
from streambayes.core.tally import Tests
from streambayes.core.walk import CLASSIFY


def held_out_tests(model: Model, events: Events) -> Tests:
    """A class that is new gets a number, but no part in scoring. Past the limit, its event joins `events.refused`."""
    numbers, features = [], []
    for place, label, each in zip(events.places, events.labels, events.features, strict=True):
        if label is None:
            continue
        if not each:
            events.refused[place] = "a held-out event needs its features beside its label"
        elif label not in model.class_numbers and len(model.classes) >= MOST_CLASSES:
            events.refused[place] = f"the label would be a new class past the limit of {MOST_CLASSES:,}"
        else:
            numbers.append(model.add_class(label))
            features.append(each)
    labels = np.array(numbers, np.int64)
    verdicts = model.apply([CLASSIFY] * len(features), [None] * len(features), features).rows

    is_truth = (verdicts["ranked"] == labels[:, None]) & (verdicts["probabilities"] > 0)
    is_known = model.tables.classes["events"][labels] > 0
    verdicts["truth"] = np.where(is_known, (verdicts["probabilities"] * is_truth).sum(axis=1), -1)
    for row in np.flatnonzero(is_known & ~is_truth.any(axis=1)).tolist():  # a verdict holds only the likeliest classes
        model.apply([CLASSIFY], [None], [features[row]])
        verdicts["truth"][row] = model.tables.classes["probability"][labels[row]]
    return Tests(labels, verdicts)
