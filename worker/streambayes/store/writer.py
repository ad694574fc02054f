"""Writes to a model in Redis. Every write is a compare-and-set, and lands whole or not at all."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

import msgspec

from streambayes.core.snapshot import Snapshot
from streambayes.errors import RedisUnavailable, Stale, StreambayesError
from streambayes.store import keys
from streambayes.store.connection import eviction_policy
from streambayes.store.pieces import Header, Piece, pieces_of
from streambayes.store.reader import Cursor, Reader

_STREAM_BYTES = 64 << 20
_LEASE_SECONDS = 10
_PATIENCE_SECONDS = 30
_SCRIPTS = {each.name.removesuffix(".lua"): each.read_text() for each in (files(__package__) / "lua").iterdir()}


class IdConflict(Stale):
    """Another worker wrote one of the same remembered ids first. Nothing was written, and all else is as expected."""


class Writer(Reader):
    def __init__(self, url: str, model: str) -> None:
        super().__init__(url, model)
        self.has_company = False  # whether totals were ever refused, because another worker had written
        self._lease = ""

    def check_eviction(self) -> None:
        with self.errors():
            policy = eviction_policy(self.client, self.prefix)
        if policy and policy.startswith("allkeys"):
            raise StreambayesError(
                f"Redis has maxmemory-policy {policy}, which can drop counts unnoticed; set it to noeviction"
            )

    def write(self, change: Snapshot, expected: Snapshot | None = None, revisions: Mapping[str, int] = {}) -> None:
        """Applies the change if Redis has the `expected` entries (empty for none), and all that this copy saw.

        Raises `Stale` if not. After `RedisUnavailable` the change may or may not land: load again.
        """
        staged, tokens, last = keys.STAGED + secrets.token_hex(8), set(), None
        for piece in pieces_of(change):
            if last:
                self._run("stage", [staged, keys.STAGED], [last.header, last.body, int(bool(self._lease))])
            last = piece
            tokens.add(piece.token)
        checks = {
            "prefix": self.prefix,
            "id": f"{self.cursor.id}-0",
            "token": self.cursor.token,
            "lease": self._lease,
            "is_exclusive": bool(self._lease),
            "has_totals": change.has_totals,
            "staged": 2 * max(len(tokens) - 1, 0),
            "expected": {key: entries for key, entries in (expected or Snapshot()).hashes().items() if entries},
            "revisions": revisions,
        }
        self._commit(staged, checks, last)
        self.finish(last.header if last and len(tokens) == 1 else None, tokens)
        if last and last.token != self.cursor.token:
            self._awaited = last.token

    def probe(self) -> None:
        """Returns if Redis takes writes."""
        with self.errors():
            self.client.hset(self.prefix + keys.HEAD, "checked", 1)

    def finish(self, header: str | None = None, own_tokens: set[str] | None = None) -> None:
        """Applies what is left of a committed change, whoever made it: its writer may have died."""
        if header is None:
            with self.errors():
                header = self.client.lindex(self.prefix + keys.PENDING, 0)
        while header:
            names = [keys.PENDING, keys.HEAD, keys.CHANGES, *msgspec.json.decode(header, type=Header).keys]
            header, *applied = self._run("apply", names, [header, self.prefix, _STREAM_BYTES])
            if applied and applied[1] in (own_tokens or ()) and applied[2] == self.cursor.token:
                self.cursor = Cursor(*applied[:2])  # no need to read back what this copy already has

    @contextmanager
    def lease(self) -> Iterator[None]:
        """Holds off other writers. A write in here fails if any got in all the same, since `load`."""
        token, deadline, is_over = secrets.token_hex(8), time.monotonic() + _PATIENCE_SECONDS, threading.Event()

        def hold(seconds: int) -> bool:
            return bool(self._run("lease", [keys.LEASE], [token, seconds]))

        def renew() -> None:
            while not is_over.wait(_LEASE_SECONDS / 5):
                with suppress(StreambayesError):
                    hold(_LEASE_SECONDS)

        while not hold(_LEASE_SECONDS):
            _wait_for_lease(deadline)
        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        self._lease = token
        try:
            self.finish()
            yield
        finally:
            self._lease = ""
            is_over.set()
            renewer.join()
            with suppress(RedisUnavailable):  # it expires by itself
                hold(0)

    def _catch_up(self, into: Snapshot) -> None:
        """Ends on a whole change: counts without their offsets would be learned a second time."""
        stuck_at = None
        while not self._read_changes(into) and self.cursor != stuck_at:  # someone may have deleted the rest
            stuck_at = self.cursor
            self.finish()

    def _commit(self, staged: str, checks: dict[str, Any], last: Piece | None) -> None:
        names = [keys.PENDING, staged, keys.HEAD, keys.CHANGES, keys.LEASE, *checks["expected"], "remembered"]
        arguments = [msgspec.msgpack.encode(checks), *([last.header, last.body] if last else [])]
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (reply := self._run("commit", names, arguments)) != "ok":
            if reply == "pending":
                self.finish()
            elif reply == "leased":
                _wait_for_lease(deadline)
            else:
                with self.errors():
                    self.client.unlink(self.prefix + staged)
                self.has_company |= reply == "behind"
                if reply == "remembered":
                    raise IdConflict("another worker met one of the same ids")
                is_lost = reply == "lost" and checks["token"]  # a copy of no model has seen nothing to lose
                raise Stale("Redis lost data" if is_lost else "another process changed the model")

    def _run(self, script: str, names: list[str], arguments: list[Any]) -> Any:
        with self.errors():
            return self.client.register_script(_SCRIPTS[script])([self.prefix + name for name in names], arguments)


def _wait_for_lease(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise RedisUnavailable("a repair or an export is holding the model")
    time.sleep(0.05)
