"""`streambayes pipe`."""

import sys
from typing import Any

import click

from streambayes.cli.options import with_settings


@click.command()
@click.argument("file", default="-")
@click.option("--from-redis", is_flag=True, help="Start from a copy of the model in Redis, which is left as it is.")
@click.option("--from-export", metavar="PATH", help="Start from the model in an export.")
@with_settings("model", "redis", "batch_size", "include_event", "evidence")
def pipe(file: str, from_redis: bool, from_export: str | None, given: dict[str, Any]) -> None:
    """Learn and classify a file's events, with no servers.

    Predictions go to stdout. A bad line is named on stderr, the rest go on, and the exit status is 1.

    \b
    Example:
      streambayes pipe tickets.csv --label-field queue
      cat labeled.jsonl new.jsonl | streambayes pipe
    """
    from streambayes.cli.logs import set_up_logging
    from streambayes.cli.terminal import file_progress, note
    from streambayes.core.predictions import as_lines
    from streambayes.core.snapshot import Snapshot
    from streambayes.core.standalone import Standalone
    from streambayes.core.stored_settings import settings_for
    from streambayes.files import read_file
    from streambayes.garbage import collect_seldom
    from streambayes.settings import resolve

    if from_redis and from_export:
        raise click.UsageError("give --from-redis or --from-export, not both")
    set_up_logging(given.get("log_format", "text"))
    start = Snapshot()
    if from_redis:
        from streambayes.store import read_model

        start = read_model(resolve(given), everything=True)
    elif from_export:
        from streambayes.exports import read_export

        start = read_export(from_export)
    settings = settings_for(given, start)
    classifier, name, any_refused = Standalone(settings, start), "stdin" if file == "-" else file, False
    del start
    collect_seldom()
    with file_progress(file) as progress:
        for lines in read_file(file, settings, settings.batch_size, progress):
            refused = list(lines.refused)
            for batch, outcome in classifier.feed(name, lines.numbers, lines.values):
                sys.stdout.buffer.write(as_lines(outcome.predictions))
                refused += [(batch.offsets[place], reason) for place, reason in outcome.refused.items()]
            sys.stdout.buffer.flush()
            for line, reason in sorted(refused):
                note(f"{name}, line {line}: {reason}")
                any_refused = True
    if not classifier.model.state["labels"] and classifier.tally.totals["predictions"]:
        note(f"No event had a label in {settings.label_field!r}, so nothing was learned. Is --label-field right?")
    elif not classifier.tally.totals["predictions"] and classifier.model.state["labels"]:
        note("Every event had a label, so there was nothing to predict. `streambayes evaluate` tests labeled events.")
    sys.exit(int(any_refused))
