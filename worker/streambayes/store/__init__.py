"""The model in Redis."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from streambayes.core.snapshot import Snapshot
from streambayes.errors import RedisUnavailable, Stale, StreambayesError
from streambayes.settings import Settings
from streambayes.store import keys
from streambayes.store.connection import address_of
from streambayes.store.reader import Reader
from streambayes.store.writer import IdConflict, Writer

__all__ = [
    "IdConflict",
    "Reader",
    "Writer",
    "erase_changes",
    "load_model",
    "no_such_model",
    "read_model",
    "read_whole",
    "repair",
]

_MOMENT = "%Y-%m-%dT%H:%M:%S.%fZ"
_PATIENCE_SECONDS = 3
_NOTICE_SECONDS = 0.5  # an idle worker looks for changes more often than this


def read_model(settings: Settings, everything: bool = False) -> Snapshot:
    with closing(Reader(settings.redis_url, settings.model)) as reader:
        return load_model(reader, everything)


def load_model(reader: Reader, everything: bool = True, may_be_missing: bool = False) -> Snapshot:
    try:
        snapshot = reader.load(everything)
    except Stale:  # a failover, or `erase_changes`
        snapshot = reader.load(everything)
    if not (snapshot or may_be_missing):
        raise no_such_model(reader)
    return snapshot


def no_such_model(reader: Reader) -> StreambayesError:
    others = ", ".join(reader.models())
    remedy = f"choose one of {others} with --model" if others else "`streambayes run` makes one"
    return StreambayesError(f"Redis at {address_of(reader.url)} has no model {reader.model!r}; {remedy}")


def read_whole(settings: Settings) -> Snapshot:
    """All of the model between two changes, so that its offsets cover exactly what it has counted.

    Workers wait only while the copy catches up. Without the right to write, it looks for such a moment instead.
    """
    with ExitStack() as stack:
        reader = stack.enter_context(closing(Reader(settings.redis_url, settings.model)))
        writer = stack.enter_context(closing(Writer(settings.redis_url, settings.model)))
        snapshot = load_model(reader)
        with suppress(StreambayesError):
            stack.enter_context(writer.lease())
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            snapshot = _caught_up(reader, snapshot)
            if reader.cursor.token == reader.hash(keys.HEAD).get("whole_token", ""):
                return snapshot
            time.sleep(0.01)
    raise StreambayesError(
        "the model is in the middle of a change; start a worker to finish it, or export as a user who may write"
    )


def repair(
    writer: Writer,
    description: str,
    mend: Callable[[Snapshot], Snapshot],
    accepts_gaps: bool = False,
    loaded: Snapshot | None = None,
) -> None:
    """Replaces the model with what `mend` makes of it, while the workers' writes wait. They then load it again.

    `mend` leaves its argument as it is, and may share the hashes that it does not change.
    With `accepts_gaps`, workers no longer hold the model to what they committed to Kafka before now.
    `loaded` is everything that this writer last loaded: bringing that up to date makes the wait shorter.
    """
    loaded = load_model(writer, may_be_missing=True) if loaded is None else loaded
    with writer.lease():
        before = _caught_up(writer, loaded)
        after = mend(before)
        repairs = before.repairs | after.repairs
        now = _moment_after(max(repairs, default=""), writer)
        progress = after.progress | {"generation": now} | ({"accepted": now} if accepts_gaps else {})
        change = before.change_to(replace(after, progress=progress, repairs=repairs | {now: description}))
        try:
            writer.write(change)
        except Stale as error:
            raise StreambayesError(f"nothing was changed, since {error} meanwhile; run the command again") from None
        except RedisUnavailable as error:
            raise RedisUnavailable(
                f"{error}. The repair lands whole or not at all: it did if {writer.prefix}repairs gains {now}"
            ) from None


def erase_changes(writer: Writer) -> None:
    """Drops the change stream up to now, since it still names what a repair has taken out of the model."""
    last = int(writer.hash(keys.HEAD).get("id", 0))
    time.sleep(_NOTICE_SECONDS)  # a worker that misses the repair here loads again all the same, but suspects a loss
    with writer.errors():
        writer.client.xtrim(writer.prefix + keys.CHANGES, minid=last + 1, approximate=False)


def _caught_up(reader: Reader, snapshot: Snapshot) -> Snapshot:
    try:
        snapshot.apply(reader.changes())
    except Stale:
        return reader.load(everything=True)
    return snapshot


def _moment_after(latest: str, writer: Writer) -> str:
    """By Redis's clock. Workers order repairs by it, so it must not run backwards when another server takes over."""
    with writer.errors():
        seconds, microseconds = map(int, writer.client.eval("return redis.call('TIME')", 1, writer.prefix))
    now = datetime.fromtimestamp(seconds, UTC).replace(microsecond=microseconds)
    if latest:
        now = max(now, datetime.fromisoformat(latest) + timedelta(microseconds=1))
    return now.strftime(_MOMENT)
