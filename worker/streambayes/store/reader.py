"""Reads a model from Redis and follows its changes. Nothing here writes, or blocks the server for long."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, NamedTuple

from streambayes.core.snapshot import Snapshot, class_key, is_counted
from streambayes.errors import Stale, StreambayesError
from streambayes.store import keys
from streambayes.store.connection import Client, connect, sorted_errors
from streambayes.store.pieces import read_piece

_PAGE = 10_000
_BULKY = ("remembered", "confusion", "history")  # and of no use for scoring


class Cursor(NamedTuple):
    """The last piece of a change that a copy of the model has."""

    id: str = "0"
    token: str = ""


class Reader:
    """Every call raises `RedisUnavailable` if Redis does not answer, and may then be made again."""

    def __init__(self, url: str, model: str) -> None:
        self.url, self.model, self.prefix = url, model, keys.prefix_of(model)
        self.cursor = Cursor()
        self._awaited = ""  # the token of a piece that this copy has, and the cursor has yet to pass

    @cached_property
    def client(self) -> Client:
        """Use it inside `errors()`."""
        return connect(self.url, as_text=True)

    @cached_property
    def _binary_client(self) -> Client:
        return connect(self.url, as_text=False)

    def errors(self) -> AbstractContextManager[None]:
        return sorted_errors(self.url)

    def load(self, everything: bool = False) -> Snapshot:
        """The model as it was at one moment, though others write meanwhile. It is empty if there is none.

        Raises `Stale` if Redis lost data during the read.
        """
        with self.errors():
            whole_id, whole_token = self.client.hmget(self.prefix + keys.HEAD, "whole_id", "whole_token")
        self.cursor, self._awaited = Cursor(whole_id, whole_token) if whole_id else Cursor(), ""
        snapshot, meanwhile = Snapshot(), Snapshot()
        wanted = [key for key in snapshot.hashes() if everything or key not in _BULKY]
        for key in [*wanted, *map(class_key, self.hash("classes"))]:
            for page, entries in enumerate(self._pages(key)):
                snapshot.hash(key).update(entries)
                if page % 5 == 4:  # before the stream is trimmed
                    self._read_changes(meanwhile)
        self._catch_up(meanwhile)
        snapshot.apply(meanwhile)  # totals, unlike increments, are right whether or not the scan saw them
        for key in () if everything else _BULKY:
            snapshot.hash(key).clear()
        return snapshot

    def changes(self) -> Snapshot:
        """What changed since `load` or the last call. Raises `Stale` if Redis no longer has what this copy saw."""
        changes = Snapshot()
        self._catch_up(changes)
        if self._awaited:
            raise Stale("Redis lost the last change written here")
        return changes

    def hash(self, key: str) -> dict[str, Any]:
        """One of a snapshot's hashes, as it is now."""
        return {name: value for entries in self._pages(key) for name, value in entries.items()}

    def page(self, key: str, cursor: int, size: int = _PAGE) -> tuple[int, dict[str, Any]]:
        with self.errors():
            cursor, entries = self.client.hscan(self.prefix + key, cursor, count=size)
        try:
            return cursor, dict(zip(entries, map(int, entries.values()), strict=True)) if is_counted(key) else entries
        except ValueError:
            raise StreambayesError(f"{self.prefix}{key} holds a count that is not a whole number") from None

    def recall(self, ids: list[str]) -> list[str | None]:
        with self.errors():
            return self.client.hmget(self.prefix + "remembered", ids)  # type: ignore[no-any-return]

    def models(self) -> list[str]:
        """All that this Redis holds."""
        with self.errors():
            return sorted({keys.model_of(key) for key in self.client.scan_iter(keys.META_PATTERN, count=_PAGE)})

    def close(self) -> None:
        for name in "client", "_binary_client":
            if client := self.__dict__.pop(name, None):
                client.close()

    def _pages(self, key: str) -> Iterator[dict[str, Any]]:
        cursor, entries = self.page(key, 0)
        yield entries
        while cursor:
            cursor, entries = self.page(key, cursor)
            yield entries

    def _catch_up(self, into: Snapshot) -> None:
        """A reader cannot finish what a dead writer began, so it may stop in the midst of a large change."""
        self._read_changes(into)

    def _read_changes(self, into: Snapshot) -> bool:
        """Returns whether the last piece ended a change."""
        with self.errors():
            head_id, head_token, whole_token = self.client.hmget(self.prefix + keys.HEAD, "id", "token", "whole_token")
            while self.cursor.token != (head_token or ""):
                start, end = f"({self.cursor.id}-0", f"{head_id or 0}-0"
                entries = (
                    self._binary_client.xrange(self.prefix + keys.CHANGES, start, end, count=20) if head_id else []
                )
                if not entries or entries[0][1][b"after"].decode() != self.cursor.token:
                    raise Stale("Redis no longer has the last change seen here: it lost data, or this copy fell behind")
                for entry_id, entry in entries:
                    read_piece(entry[b"body"], entry[b"totals"], into)
                    self.cursor = Cursor(entry_id.decode().removesuffix("-0"), entry[b"token"].decode())
                    if self.cursor.token == self._awaited:
                        self._awaited = ""
        return bool(head_token == whole_token)
