"""Keeps a mirror in step with Redis, through repairs, outages and lost data."""

import logging
import time
from typing import Literal, NamedTuple

from streambayes.core.snapshot import Snapshot
from streambayes.errors import Stale, StreambayesError
from streambayes.store import Reader, no_such_model
from streambayes.ui.mirror import Mirror

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 0.25
_RETRY_SECONDS = 1

Status = Literal["loading", "ready", "no_model", "unavailable"]


class State(NamedTuple):
    status: Status
    message: str = ""
    mirror: Mirror | None = None  # while Redis is unavailable, the last one


class Follower:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.state = State("loading", "loading the model")
        self._must_load = True

    def run(self) -> None:
        while True:
            self.step()
            time.sleep(_RETRY_SECONDS if self.state.status == "unavailable" else _PAUSE_SECONDS)

    def step(self) -> None:
        must_load, self._must_load = self._must_load, True  # a step that fails may have read past changes
        try:
            if must_load or not self._follow():
                self._load()
            self._must_load = False
        except Stale:
            pass
        except Exception as error:  # a page that went on showing old numbers as live would mislead
            is_expected = isinstance(error, StreambayesError)
            message = str(error) if is_expected else "the model could not be read; see the log of `streambayes ui`"
            if message != self.state.message:
                log.warning("%s", message, exc_info=not is_expected)
            self.state = State("unavailable", message, self.state.mirror)

    def _follow(self) -> bool:
        """False if the model must be loaded afresh."""
        try:
            changes, mirror = self.reader.changes(), self.state.mirror
        except Stale:
            return False
        if not changes:
            return True
        if not mirror or changes.meta or _is_repair(changes, mirror):
            return False
        mirror.follow(changes)
        return not mirror.is_wasteful

    def _load(self) -> None:
        snapshot = self.reader.load()
        if not snapshot:
            self.state = State("no_model", str(no_such_model(self.reader)))
            return
        snapshot.confusion, snapshot.history = self.reader.hash("confusion"), self.reader.hash("history")
        self.state = State("ready", mirror=Mirror(self.reader.model, snapshot))


def _is_repair(changes: Snapshot, mirror: Mirror) -> bool:
    generation = mirror.sums.progress.get("generation")
    return changes.progress.get("generation", generation) != generation
