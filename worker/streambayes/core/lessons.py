"""Labeled events that workers pass to each other, so that each one's weights learn from them all.

Counts add up, and weights do not: the sum of several workers' steps overshoots. So the last to write a weight wins, and
the others' steps are lost. A grown model hardly misses them. A young one does.
"""

import secrets
from collections.abc import Mapping
from itertools import compress, pairwise

import numpy as np

from streambayes.core.model import Model, Verdicts
from streambayes.core.names import escape, unescape
from streambayes.core.walk import LEARN, STUDY

GROWN_EVENTS = 50_000
_MOST_VALUES = 20_000  # in one change; under a backlog, workers pass nothing on
_MOST_STUDIED = 500  # at once; each worker writes its steps, which many busy ones could not afford


class Lessons:
    def __init__(self, model: Model) -> None:
        self._model, self._author = model, secrets.token_hex(4)
        self._unsent: list[str] = []
        self._values = self._sent = 0
        self._has_just_sent = False

    def note(self, verdicts: Verdicts) -> None:
        model, is_learned = self._model, verdicts.actions == LEARN
        if not (model.state["is_weighted"] and model.state["events"] < GROWN_EVENTS and is_learned.any()):
            return
        bounds = verdicts.bounds[: len(is_learned) + 1]
        sizes = np.diff(bounds)
        self._values += sizes[is_learned].sum()
        if self._values <= _MOST_VALUES:
            names = model.vocabulary.names(verdicts.values[: bounds[-1]][is_learned.repeat(sizes)])
            spans = pairwise([0, *sizes[is_learned].cumsum().tolist()])
            for label, (start, end) in zip(compress(verdicts.labels, is_learned), spans, strict=True):
                self._unsent.append("\n".join([escape(model.classes[label]), *names[start:end]]))

    def drain(self) -> dict[str, str]:
        lessons = self._unsent if self._values <= _MOST_VALUES else []
        first, self._sent, self._unsent, self._values = self._sent, self._sent + len(lessons), [], 0
        self._has_just_sent = bool(lessons)
        return {f"{self._author}:{number}": text for number, text in enumerate(lessons, first)}

    def study(self, lessons: Mapping[str, str]) -> None:
        """Call it before their counts are absorbed: an event must not be scored against its own.

        A worker that has not been learning meanwhile has no steps to lose, and just takes the others' weights.
        """
        model = self._model
        lines = [text.partition("\n") for name, text in lessons.items() if not name.startswith(self._author)]
        if (self._has_just_sent or self._unsent) and 0 < len(lines) <= _MOST_STUDIED:
            labels = [model.classes[model.add_class(unescape(label))] for label, _, _ in lines]
            features = [f"{names}\n".encode() if names else b"" for _, _, names in lines]
            model.apply([STUDY] * len(lines), labels, features)
