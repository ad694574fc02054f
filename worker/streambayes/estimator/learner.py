"""A model that is taught and asked one event at a time."""

from collections.abc import Sequence
from typing import Any

from streambayes.core.absorbing import load
from streambayes.core.compacting import compact, is_sparse
from streambayes.core.draining import dump
from streambayes.core.jit import Array
from streambayes.core.model import Model
from streambayes.core.snapshot import Snapshot
from streambayes.core.upkeep import keep_up
from streambayes.core.walk import CLASSIFY, LEARN
from streambayes.settings import ModelSettings

_MOST_LESSONS = 500
_MOST_BYTES = 1 << 20


class Learner:
    """Lessons wait until an answer depends on them: a call to the model costs far more than one more row in it."""

    def __init__(self, settings: ModelSettings, start: Snapshot) -> None:
        self._model = load(settings, start)
        self._labels: list[str] = []
        self._features: list[bytes] = []
        self._bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        model = self.settled()
        return Learner, (model.settings, dump(model))

    def learn(self, label: str, features: bytes) -> None:
        self._labels.append(label)
        self._features.append(features)
        self._bytes += len(features)
        if len(self._labels) >= _MOST_LESSONS or self._bytes > _MOST_BYTES:
            self.settled()

    def settled(self) -> Model:
        """The model, with every lesson learned."""
        if self._labels:
            self._apply([])
        return self._model

    def classify(self, features: bytes) -> tuple[Model, Array]:
        """The last verdict is this event's. Until the next call, the table of classes holds all its probabilities."""
        verdicts = self._apply([features]) if self._labels else self._model.classify(features)
        return self._model, verdicts

    def _apply(self, questions: Sequence[bytes]) -> Array:
        labels, features = self._labels, [*self._features, *questions]
        self._labels, self._features, self._bytes = [], [], 0
        while True:
            for label in dict.fromkeys(labels):
                self._model.add_class(label)
            asked = len(features) - len(labels)
            verdicts = self._model.apply(
                [LEARN] * len(labels) + [CLASSIFY] * asked, [*labels, *[None] * asked], features
            )
            if not verdicts.is_upkeep_due:
                return verdicts.rows
            keep_up(self._model)
            if is_sparse(self._model):
                compact(self._model)
            labels, features = labels[len(verdicts.rows) :], features[len(verdicts.rows) :]
