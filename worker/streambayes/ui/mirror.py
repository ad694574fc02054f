"""A read-only copy of a model, which many threads may ask while one keeps it up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from streambayes.core.absorbing import absorb, load
from streambayes.core.compacting import is_sparse
from streambayes.core.explanation import Explanation, explain, explain_event
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import stored_in
from streambayes.core.summary import Summary
from streambayes.settings import resolve

_MOST_WAITING_COUNTS = 200_000


class Mirror:
    """The model and its summary have a lock each, so that a long search does not hold up a prediction."""

    def __init__(self, name: str, snapshot: Snapshot) -> None:
        self.name = name
        self.settings = resolve({}, stored_in(snapshot.meta))  # the workers', whatever this process was given
        self.sums = _sums_of(snapshot)  # replaced, never changed, so it needs no lock
        self._model, self._model_lock = load(self.settings, snapshot), threading.Lock()
        self._summary, self._summary_lock = Summary(snapshot), threading.Lock()
        self._waiting = Snapshot()  # changes that the summary has yet to take in
        explain(self._model, b"")  # loads the kernels before anyone waits for them

    def follow(self, changes: Snapshot) -> None:
        with self._model_lock:
            absorb(self._model, changes)
        with self._summary_lock:
            self._waiting.update(Snapshot(changes.counts, changes.classes, weights=changes.weights))
            if sum(map(len, self._waiting.hashes().values())) > _MOST_WAITING_COUNTS:
                self._catch_up()
        sums = _sums_of(self.sums)
        sums.apply(_sums_of(changes))
        self.sums = sums

    @property
    def is_wasteful(self) -> bool:
        """Whether a fresh copy would be much smaller."""
        with self._model_lock:
            return is_sparse(self._model)

    def explain(self, event: bytes) -> Explanation:
        with self._model_lock:
            return explain_event(self._model, event, self.name)

    @contextmanager
    def summary(self) -> Iterator[Summary]:
        with self._summary_lock:
            self._catch_up()
            yield self._summary

    def _catch_up(self) -> None:
        """Takes a pass over all the counts, so it is put off while nobody looks."""
        if self._waiting:
            self._summary.apply(self._waiting)
            self._waiting = Snapshot()


def _sums_of(snapshot: Snapshot) -> Snapshot:
    keys = "classes", "totals", "confusion", "history", "progress"
    return Snapshot.of({key: dict(snapshot.hash(key)) for key in keys})
