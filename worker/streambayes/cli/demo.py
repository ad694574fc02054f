"""`streambayes demo`."""

from typing import Any

import click

from streambayes.cli.options import with_settings
from streambayes.cli.services import interrupted_by_stop_signals
from streambayes.cli.terminal import note
from streambayes.settings import ModelSettings, resolve

_SHAPE = ("label_field", "id_field", "id_from", "root", "include")  # of the user's events, not of the tickets
_MOST_COMPLAINTS = 5


@click.command(short_help="See it work, on a local Kafka and Redis.")
@click.argument("file", required=False)
@click.option("--keep", is_flag=True, help="Leave it running, with a live page, until Ctrl-C.")
@with_settings("model")
def demo(file: str | None, keep: bool, given: dict[str, Any]) -> None:
    """Stream events through a real worker, and show its accuracy, its predictions and its counts in Redis.

    The events are those of FILE, or else generated support tickets. The demo starts a Kafka and a Redis of its own,
    with no Docker and no root, and removes them afterwards. It never uses the servers in your settings.

    \b
    Examples:
      streambayes demo --keep
      streambayes demo tickets.csv --label-field queue
    """
    from contextlib import ExitStack
    from itertools import count
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from streambayes.cli.looking.narrator import Narrator
    from streambayes.cli.looking.tour import Tour
    from streambayes.demo.samples import from_file, generated
    from streambayes.demo.stage import Stage

    screen, settings, complaints, is_told = Narrator(), _model_settings(given, file), count(1), False

    def refuse(line: int, reason: str) -> None:
        if (number := next(complaints)) <= _MOST_COMPLAINTS:
            note(f"Left out line {line}: {reason}")
        elif number == _MOST_COMPLAINTS + 1:
            note("More lines are left out; `streambayes pipe` names them all.")

    screen.say("streambayes: Naive Bayes that learns from Kafka, and keeps its counts in Redis", "bold")
    if given.keys() - set(ModelSettings.__struct_fields__):
        screen.say("Your settings for servers and topics are set aside: the demo has its own.", "dim")
    try:
        with interrupted_by_stop_signals(), ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="streambayes-demo-")))
            with screen.busy("Reading the events"):
                sample = from_file(file, settings, folder / "events.jsonl", refuse) if file else generated()
            screen.heading("1. Start", "real servers, on this machine only")
            tour = Tour(screen, Stage(stack, folder, settings, screen.waiting), sample)
            tour.learn()
            tour.predict()
            tour.look_inside()
            is_told = True
            if keep:
                tour.keep_going()
    except KeyboardInterrupt:
        if not is_told:
            raise
    screen.heading("Done.", "The servers are stopped, and their data is deleted.")
    if not keep:
        screen.command("streambayes demo --keep                         # with a live page, to play with")
        screen.command("streambayes demo FILE.csv --label-field COLUMN  # on your own data")


def _model_settings(given: dict[str, Any], file: str | None) -> ModelSettings:
    left_out = () if file else _SHAPE
    kept = {name: given[name] for name in ModelSettings.__struct_fields__ if name in given and name not in left_out}
    kept["fields"] = {name: value for name, value in given.get("fields", {}).items() if name not in left_out}
    return resolve(kept)
