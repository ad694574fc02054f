"""The worker's model as a River classifier."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from river import base

from streambayes.core.classifier import MOST_CLASSES
from streambayes.core.events import EventReader, class_name, take
from streambayes.core.explanation import Explanation, explain
from streambayes.core.names import unescape
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import stored_in
from streambayes.errors import BadEvent
from streambayes.estimator.counts import EVENTS_TO_TELL, are_counts, take_counts
from streambayes.estimator.learner import Learner
from streambayes.estimator.objects import event_of, plain, rows_of
from streambayes.settings import resolve

if TYPE_CHECKING:
    import pandas as pd

Event = Mapping[Any, Any]
_SETTINGS = (
    *("alpha", "scoring", "min_confidence", "thresholds", "half_life", "max_counts"),
    *("fields", "label_field", "id_field"),
)


class NaiveBayes(base.Classifier):
    """Weighted Naive Bayes on raw events: text, categories, numbers, lists and nested objects.

    The arguments are the worker's settings of the same names, but for `counts`. That says whether an event's numbers
    count its keys, as those from `BagOfWords` do. If it is None, the first events decide.

    >>> model = NaiveBayes()
    >>> model.learn_one({"text": "refund my card"}, "billing")
    >>> model.learn_one({"text": "the app crashes"}, "tech")
    >>> model.predict_one({"text": "a refund, please"})
    'billing'
    """

    def __init__(
        self,
        alpha: float = 1.0,
        scoring: str = "weighted",
        min_confidence: float = 0.0,
        thresholds: Mapping[Any, float] | None = None,
        half_life: int = 0,
        max_counts: int = 2_000_000,
        fields: Mapping[str, Any] | None = None,
        label_field: str = "label",
        id_field: str = "id",
        counts: bool | None = None,
    ) -> None:
        self.alpha, self.scoring, self.min_confidence, self.thresholds = alpha, scoring, min_confidence, thresholds
        self.half_life, self.max_counts, self.fields, self.counts = half_life, max_counts, fields, counts
        self.label_field, self.id_field = label_field, id_field
        given = {name: plain(value) for name in _SETTINGS if (value := getattr(self, name)) is not None}
        given["thresholds"] = {_name_of(label): plain(value) for label, value in (thresholds or {}).items()}
        self._settings = resolve(given)
        self._reader, self._learner = EventReader(self._settings), Learner(self._settings, Snapshot())
        self._names: dict[Hashable, str] = {}  # of the classes, by the caller's labels
        self._labels: dict[str, Any] = {}
        self._are_counts, self._is_kind_open = bool(counts), counts is None
        self._first_lessons: list[tuple[dict[str, Any], str]] = []

    @classmethod
    def from_redis(
        cls, url: str = "redis://localhost:6379/0", model: str = "default", labels: Iterable[Any] = ()
    ) -> Self:
        """A copy of a worker's model, with its settings. Classes are strings, unless they are among `labels`."""
        from streambayes.store import read_model

        return cls._from_snapshot(read_model(resolve({"redis_url": url, "model": model})), labels)

    @classmethod
    def from_export(cls, path: str | os.PathLike[str], labels: Iterable[Any] = ()) -> Self:
        """The model in a file from `streambayes export`. See `from_redis`."""
        from streambayes.exports import read_export

        return cls._from_snapshot(read_export(os.fspath(path)), labels)

    @classmethod
    def _from_snapshot(cls, snapshot: Snapshot, labels: Iterable[Any]) -> Self:
        stored = stored_in(snapshot.meta)
        estimator = cls(**{name: stored[name] for name in _SETTINGS if name in stored}, counts=False)
        estimator._learner = Learner(estimator._settings, snapshot)
        estimator._labels = {unescape(name): unescape(name) for name in snapshot.classes}
        for label in labels:
            estimator._admit(label)
        return estimator

    def learn_one(self, x: Event, y: Any) -> None:
        """Like the worker, it does not learn an event that has no features."""
        event, name = event_of(x), self._admit(y)
        if self._is_kind_open and event:
            self._look_for_counts(event.copy(), name)
        self._learn(event, name)

    def predict_proba_one(self, x: Event, **kwargs: Any) -> dict[Any, float]:
        """Every class's probability. With no known value in the event, these are the prior."""
        model, _ = self._learner.classify(self._features(event_of(x)))
        rows, labels = model.tables.classes, self._labels
        columns = zip(model.classes, rows["probability"].tolist(), rows["events"].tolist(), strict=False)
        return {labels[name]: probability for name, probability, events in columns if events}

    def predict_one(self, x: Event, **kwargs: Any) -> Any:
        """With `min_confidence`, None wherever the worker abstains. Without it, the best guess, as River expects."""
        model, verdicts = self._learner.classify(self._features(event_of(x)))
        verdict = verdicts[-1]
        if (number := verdict["label"]) < 0:
            if self.min_confidence or not verdict["shown"]:
                return None
            number = verdict["ranked"][0]
        return self._labels[model.classes[number]]

    def explain_one(self, x: Event) -> Explanation:
        """Each value's counts, and its part in the winner's lead. Classes appear by their names, which are strings."""
        return explain(self._learner.settled(), self._features(event_of(x)))

    def learn_many(self, X: "pd.DataFrame", y: Iterable[Any]) -> None:
        rows, labels = rows_of(X), list(y)
        if len(labels) != len(X):
            raise BadEvent(f"X has {len(X):,} rows, but y has {len(labels):,} labels")
        for label in labels:  # so that a missing one stops it before anything is learned
            self._admit(label)
        for row, label in zip(rows, labels, strict=True):
            self.learn_one(row, label)

    def predict_proba_many(self, X: "pd.DataFrame") -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([self.predict_proba_one(row) for row in rows_of(X)], index=X.index)

    def predict_many(self, X: "pd.DataFrame") -> "pd.Series":
        import pandas as pd

        labels = [self.predict_one(row) for row in rows_of(X)]
        return pd.Series(labels, index=X.index, dtype=object if any(each is None for each in labels) else None)

    @property
    def _multiclass(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_reader": None}  # it holds only caches

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_reader": EventReader(state["_settings"])}

    def _admit(self, label: Any) -> str:
        try:
            name = self._names.get(label)
        except TypeError:
            raise BadEvent(f"a label is a string, number or boolean, not a {type(label).__name__}") from None
        if name is None:
            name = _name_of(label)
            if name not in self._labels and len(self._labels) >= MOST_CLASSES:
                raise BadEvent(f"the label would be a new class past the limit of {MOST_CLASSES:,}")
            if name not in self._names.values():
                self._labels[name] = label
            self._names[label] = name
        return name

    def _learn(self, event: dict[str, Any], name: str) -> None:
        if features := self._features(event):
            self._learner.learn(name, features)

    def _look_for_counts(self, event: dict[str, Any], name: str) -> None:
        """If this event changes what the first ones look like, those before it are learned again."""
        lessons = [*self._first_lessons, (event, name)]
        if self._are_counts != are_counts([each for each, _ in lessons]):
            self._are_counts, self._learner = not self._are_counts, Learner(self._settings, Snapshot())
            for earlier, its_name in self._first_lessons:
                self._learn(earlier.copy(), its_name)
        self._is_kind_open = len(lessons) < EVENTS_TO_TELL
        self._first_lessons = lessons if self._is_kind_open else []

    def _features(self, event: dict[str, Any]) -> bytes:
        counted = take_counts(event) if self._are_counts else b""
        if self._settings.fields.root:
            event = self._reader.unwrap(event) or {}
        for path in self.id_field, self.label_field:
            if path in event or "." in path:
                take(event, path, None)
        return counted + self._reader.featurizer.features(event)


def _name_of(label: Any) -> str:
    value = plain(label)
    if (name := class_name(str(value) if isinstance(value, list | dict) else value)) is None:
        raise BadEvent("a label is missing (None, NaN or empty): learn only the events that have one")
    return name
