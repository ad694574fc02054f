"""`streambayes export`."""

from typing import Any

import click

from streambayes.cli.consent import size_of
from streambayes.cli.options import with_settings
from streambayes.cli.terminal import note
from streambayes.settings import resolve


@click.command()
@click.argument("path")
@with_settings("redis")
def export(path: str, given: dict[str, Any]) -> None:
    """Save a model to a file, while workers run.

    The file is JSON that only you can read, and holds everything needed to go on from this moment.
    It is gzipped if PATH ends in .gz, and - is stdout.

    \b
    Example:
      streambayes export model.json.gz
    """
    from streambayes.exports import write_export
    from streambayes.store import read_whole

    settings = resolve(given)
    model = read_whole(settings)
    write_export(path, model)
    note(f"Exported model {settings.model!r}: {size_of(model)}.")
