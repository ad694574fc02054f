"""The model in Redis."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from streambayes.core.snapshot import Snapshot
from streambayes.errors import StreambayesError
from streambayes.settings import Settings
from streambayes.store.connection import address_of
from streambayes.store.reader import Reader
from streambayes.store.writer import IdConflict, Writer

__all__ = ["IdConflict", "Reader", "Writer", "no_such_model", "read_model", "repair"]


def read_model(settings: Settings, everything: bool = False) -> Snapshot:
    with closing(Reader(settings.redis_url, settings.model)) as reader:
        if not (snapshot := reader.load(everything)):
            raise no_such_model(reader)
        return snapshot


def no_such_model(reader: Reader) -> StreambayesError:
    others = ", ".join(reader.models())
    remedy = f"choose one of {others} with --model" if others else "`streambayes run` makes one"
    return StreambayesError(f"Redis at {address_of(reader.url)} has no model {reader.model!r}; {remedy}")


def repair(writer: Writer, description: str, mend: Callable[[Snapshot], Snapshot], accepts_gaps: bool = False) -> None:
    """Replaces the model with what `mend` makes of it, while the workers' writes wait. They then load it again.

    `mend` leaves its argument as it is, and may share the hashes that it does not change.
    With `accepts_gaps`, workers no longer hold the model to what they committed to Kafka before now.
    """
    with writer.lease():
        before = writer.load(everything=True)
        after = mend(before)
        with writer.errors():
            seconds, microseconds = map(int, writer.client.eval("return redis.call('TIME')", 1, writer.prefix))
        now = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{microseconds:06}Z"
        progress = after.progress | {"generation": now} | ({"accepted": now} if accepts_gaps else {})
        repairs = before.repairs | after.repairs | {now: description}
        writer.write(before.change_to(replace(after, progress=progress, repairs=repairs)))
