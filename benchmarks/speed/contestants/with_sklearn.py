"""scikit-learn's MultinomialNB on hashed mini-batches, on confluent-kafka. It learns a batch, then classifies it."""

import numpy as np
import sklearn
from sklearn.feature_extraction import FeatureHasher
from sklearn.naive_bayes import MultinomialNB

from benchmarks.speed.contestants.confluent_loop import loop
from benchmarks.speed.contestants.events import Prediction, encode, parse
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    hasher, model = FeatureHasher(2**15, input_type="string", alternate_sign=False), MultinomialNB()
    classes, numbers = np.array(job.classes, object), {label: number for number, label in enumerate(job.classes)}

    def answer(values: list[bytes]) -> list[bytes]:
        lessons, labels, questions, ids = [], [], [], []
        for value in values:
            event_id, label, found = parse(value, job.text_fields)
            if label is None:
                questions.append(found)
                ids.append(event_id)
            else:
                lessons.append(found)
                labels.append(numbers[label])
        if lessons:
            model.partial_fit(hasher.transform(lessons), labels, classes=np.arange(len(classes)))
        if not questions:
            return []
        probabilities = model.predict_proba(hasher.transform(questions))
        best = np.argsort(-probabilities)[:, :10]
        rows = zip(ids, classes[best].tolist(), np.take_along_axis(probabilities, best, 1).tolist(), strict=True)
        return [
            encode(Prediction(event_id, names[0], chances[0], dict(zip(names, chances))))  # noqa: B905 (strict is slower)
            for event_id, names, chances in rows
        ]

    loop(job, stopwatch, answer, batch=5000)
