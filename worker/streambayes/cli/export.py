"""`streambayes export`."""

from pathlib import Path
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
    It is gzipped if PATH ends in .gz, and - is stdout. It replaces an earlier export, but no other file.

    \b
    Example:
      streambayes export model.json.gz
    """
    from streambayes.exports import is_export, write_export
    from streambayes.store import read_whole

    settings, target = resolve(given), Path(path)
    if path != "-" and target.is_file() and target.stat().st_size and not is_export(path):
        raise click.UsageError(f"{path} exists and is no export; remove it first, or choose another name")
    model = read_whole(settings)
    write_export(path, model)
    note(f"Exported model {settings.model!r}: {size_of(model)}.")
