"""River's MultinomialNB on whole events, and loops that stop at a time cap."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from river import evaluate, metrics, naive_bayes

from benchmarks.accuracy.streams import character_pairs
from benchmarks.speed.contestants.events import features
from benchmarks.speed.streams import Workload


class RiverBayes(naive_bayes.MultinomialNB):
    """It makes its features as the other peers do, which is quicker than a pipeline with BagOfWords."""

    def __init__(self, workload: Workload) -> None:
        super().__init__()
        self.workload, self.text_fields = workload, workload.text_fields
        self.unspaced_fields = [name for name in self.text_fields if character_pairs(workload.rows[0].get(name) or "")]

    def learn_one(self, x: dict[str, Any], y: str) -> None:
        super().learn_one(self._counts(x), y)

    def predict_proba_one(self, x: dict[str, Any]) -> dict[str, float]:
        return super().predict_proba_one(self._counts(x))

    def _counts(self, x: dict[str, Any]) -> Counter[str]:
        found = features(x, self.text_fields)
        for name in self.unspaced_fields:  # or a whole sentence would be one word, which never comes again
            found += character_pairs(x[name])
        return Counter(found)


def progressive_validation_rate(workload: Workload, events: int, cap: float) -> float:
    model, examples = RiverBayes(workload), list(workload.examples(events))
    return rate(lambda some: evaluate.progressive_val_score(some, model, metrics.Accuracy()), examples, cap)


def rate(consume: Callable[[Iterator[Any]], object], items: Iterable[Any], cap: float) -> float:
    """Items a second. `consume` gets no more of them after `cap` seconds."""
    taken, start = 0, time.perf_counter()

    def until_cap() -> Iterator[Any]:
        nonlocal taken
        for item in items:
            taken += 1
            yield item
            if time.perf_counter() - start > cap:
                return

    consume(until_cap())
    return taken / (time.perf_counter() - start)
