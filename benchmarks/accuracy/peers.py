"""River and Vowpal Wabbit, each tested on an example and then taught it."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from river import linear_model, multiclass, naive_bayes, optim, preprocessing
from vowpalwabbit import Workspace

from benchmarks.accuracy.answers import Answers
from benchmarks.accuracy.streams import Example

Peer = Callable[[list[Example]], Iterator[dict[Any, float]]]
"""Yields the probabilities for each example, and learns it when asked for the next."""

_RESERVED_BY_VW = str.maketrans(" :|\n\t", "_____")


def answers_of(peer: Peer, examples: list[Example]) -> Answers:
    rows, seen = [], set()
    for probabilities, (*_, label) in zip(peer(examples), examples, strict=True):
        guess = max(probabilities, key=probabilities.__getitem__, default=None)
        rows.append((guess == label, probabilities.get(guess, 0), probabilities.get(label, 0) if label in seen else -1))
        seen.add(label)
    return Answers(*map(np.array, zip(*rows, strict=True)))


def river_naive_bayes(examples: list[Example]) -> Iterator[dict[Any, float]]:
    """MultinomialNB on words and categories, times GaussianNB on numbers, with the prior counted once."""
    counted, measured = naive_bayes.MultinomialNB(), naive_bayes.GaussianNB()
    for example in examples:
        counts = example.counts
        scores = counted.joint_log_likelihood(counts if counted.n_terms else {})
        for label, score in measured.joint_log_likelihood(example.numbers).items():
            scores[label] += score - math.log(measured.p_class(label))
        yield dict(zip(scores, _softmax(list(scores.values())), strict=True))
        counted.learn_one(counts, example.label)
        measured.learn_one(example.numbers, example.label)


def river_logistic_regression(examples: list[Example]) -> Iterator[dict[Any, float]]:
    scaler, model = preprocessing.StandardScaler(), linear_model.LogisticRegression(optim.AdaGrad())
    labels = list(dict.fromkeys(example.label for example in examples))
    is_binary = len(labels) == 2
    learner: Any = model if is_binary else multiclass.OneVsRestClassifier(model)
    for example in examples:
        scaler.learn_one(example.numbers)
        features = {**example.counts, **scaler.transform_one(example.numbers)}
        probabilities = learner.predict_proba_one(features)
        yield {labels[key]: share for key, share in probabilities.items()} if is_binary else probabilities
        learner.learn_one(features, example.label == labels[1] if is_binary else example.label)


def vowpal_wabbit(examples: list[Example], options: str = "") -> Iterator[dict[Any, float]]:
    """It is told the number of classes beforehand."""
    labels = list(dict.fromkeys(example.label for example in examples))
    model = Workspace(f"--oaa {len(labels)} --loss_function logistic --probabilities -b 22 --quiet {options}")
    for words, categories, numbers, label in examples:
        text = " ".join(word.translate(_RESERVED_BY_VW) for word in words)
        fields = [f"{field}={value}".translate(_RESERVED_BY_VW) for field, value in categories.items()]
        fields += [f"{field.translate(_RESERVED_BY_VW)}:{number}" for field, number in numbers.items()]
        line = f"|t {text} |f {' '.join(fields)}"
        yield dict(zip(labels, model.predict(line), strict=True))
        model.learn(f"{labels.index(label) + 1} {line}")
    model.finish()


def _softmax(scores: list[float]) -> list[float]:
    odds = np.exp(np.subtract(scores, max(scores, default=0)))
    return list(odds / odds.sum())


RIVER_NB = "River NB"
PEERS: dict[str, Peer] = {RIVER_NB: river_naive_bayes, "VW": vowpal_wabbit}
SLOW_PEERS: dict[str, Peer] = {
    "River LR": river_logistic_regression,
    "VW --ngram": partial(vowpal_wabbit, options="--ngram t2"),
    "VW -l 2": partial(vowpal_wabbit, options="-l 2"),
    "VW -q": partial(vowpal_wabbit, options="-q ff"),
}
