"""Saying what a repair will destroy, and asking."""

import sys
from collections.abc import Iterable

import click

from streambayes.cli.terminal import counted, note
from streambayes.core.names import unescape
from streambayes.core.snapshot import Snapshot
from streambayes.errors import SettingsError, StreambayesError

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
_MOST_LISTED = 10


def ask(lines: Iterable[str], yes: bool) -> None:
    """Returns if the user agrees. Call it without the lease, which would keep the workers waiting for the answer."""
    for line in lines:
        note(line)
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise SettingsError("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
    if not click.confirm("Go ahead?", err=True):
        raise StreambayesError("nothing was changed")


def learned_meanwhile() -> StreambayesError:
    return StreambayesError("nothing was changed, since a worker has just added counts that would go; run it again")


def size_of(model: Snapshot) -> str:
    counts, classes = sum(map(len, model.counts.values())), len(model.classes)
    events = counted(sum(model.classes.values()), "event")
    return f"{counted(counts, 'count')} from {events} in {classes:,} {'class' if classes == 1 else 'classes'}"


def listed(names: Iterable[str]) -> str:
    """Takes names as Redis has them."""
    everything = sorted(names)
    more = f" and {len(everything) - _MOST_LISTED:,} more" if len(everything) > _MOST_LISTED else ""
    return ", ".join(repr(unescape(name)) for name in everything[:_MOST_LISTED]) + more
