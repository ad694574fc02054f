"""A client that is built when needed, called under a deadline, and never used again after it fails."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Generic, TypeVar

from streambayes.errors import Stale
from streambayes.kafka.clients import Client
from streambayes.kafka.failures import sorted_error
from streambayes.kafka.properties import Properties, deadline, seconds

C = TypeVar("C", bound=Client)
T = TypeVar("T")

_CLOSING_SECONDS = 3

log = logging.getLogger(__name__)


class Connection(Generic[C]):
    """Calls from any thread take turns, first come first served."""

    def __init__(self, build: Callable[[], C], properties: Properties) -> None:
        self._build = build
        self._properties = properties
        self._seconds = deadline(properties)
        self._connecting_seconds = seconds(properties, "socket.connection.setup.timeout.ms")
        self._lock = Lock()
        self._attendant: _Attendant[C] | None = None

    def call(self, action: str, work: Callable[[C], T], is_prompt: bool = False) -> T:
        """`action` completes "cannot ..." in an error. Work that raises our own `Stale` keeps its client.

        Prompt work is sure to end by itself. It may stay on this thread, and its results in this core's cache.
        """
        with self._lock:
            attendant = self._attendant = self._attendant or _Attendant(self._build)
            outcome = attendant.submit(work, is_prompt)
        try:
            attendant.built.result(self._seconds + self._connecting_seconds)
            return outcome.result(self._seconds)
        except Stale:
            raise
        except Exception as error:
            self._dismiss(attendant)
            overdue = isinstance(error, TimeoutError) and not outcome.done()
            cause = TimeoutError(f"no answer in {self._seconds:g} s") if overdue else error
            raise sorted_error(cause, action, self._properties) from None

    def close(self) -> None:
        """The next call builds another client."""
        if attendant := self._attendant:
            self._dismiss(attendant).join(_CLOSING_SECONDS)

    def _dismiss(self, attendant: "_Attendant[C]") -> Thread:
        with self._lock:
            if self._attendant is attendant:
                self._attendant = None
                attendant.dismiss()
        return attendant.closer


class _Attendant(Generic[C]):
    """One client and the thread that calls it. Both libraries can hang for good, so the thread is a daemon."""

    def __init__(self, build: Callable[[], C]) -> None:
        self.built: Future[C] = Future()
        self._latest: Future[Any] = self.built
        self.closer = Thread(target=self._close, name="kafka-close", daemon=True)
        self._jobs: SimpleQueue[tuple[Callable[[C], Any], Future[Any]] | None] = SimpleQueue()
        self._dismissed = False
        Thread(target=self._serve, args=[build], name="kafka-call", daemon=True).start()

    def submit(self, work: Callable[[C], T], is_prompt: bool) -> Future[T]:
        outcome: Future[T] = Future()
        if is_prompt and self._latest.done():
            _settle(outcome, partial(self._run, work))
        else:
            self._jobs.put((work, outcome))
            self._latest = outcome
        return outcome

    def dismiss(self) -> None:
        self._dismissed = True
        self._jobs.put(None)
        self.closer.start()

    def _serve(self, build: Callable[[], C]) -> None:
        _settle(self.built, build)
        while job := self._jobs.get():
            work, outcome = job
            _settle(outcome, partial(self._run, work))

    def _run(self, work: Callable[[C], T]) -> T:
        if self._dismissed:
            raise ConnectionError("the client was closed")
        return work(self.built.result())

    def _close(self) -> None:
        try:
            self.built.result().close()
        except Exception as error:
            log.debug("a client did not close cleanly: %s", type(error).__name__)


def _settle(outcome: Future[T], work: Callable[[], T]) -> None:
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
