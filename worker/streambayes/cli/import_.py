"""`streambayes import`."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import click

from streambayes.cli.consent import ask, learned_meanwhile, size_of, yes_option
from streambayes.cli.options import with_settings
from streambayes.cli.terminal import note
from streambayes.core.snapshot import Snapshot
from streambayes.errors import StreambayesError
from streambayes.settings import resolve


@click.command("import")
@click.argument("path")
@yes_option
@with_settings("redis")
def import_(path: str, yes: bool, given: dict[str, Any]) -> None:
    """Replace a model with an export, while workers run.

    Workers take its settings, learn from Kafka what came after it, and publish nothing twice. PATH may be - for stdin.

    \b
    Example:
      streambayes import model.json.gz --model restored
    """
    from streambayes.core.repairs import succeeding
    from streambayes.exports import read_export
    from streambayes.store import Writer, load_model, repair
    from streambayes.worker.positions import Mark
    from streambayes.worker.resetting import marks_over

    settings, export = resolve(given), read_export(path)
    for partition in (name for name, text in export.partitions.items() if not Mark.parse(text)):
        raise StreambayesError(f"{path}: the export is damaged in partitions, at {partition}; export again")
    with closing(Writer(settings.redis_url, settings.model)) as writer:
        model = load_model(writer, may_be_missing=True)
        if was_asked := _has_learned(model):
            ask([f"Model {settings.model!r} will lose its settings and its {size_of(model)}."], yes)

        def mend(model: Snapshot) -> Snapshot:
            if _has_learned(model) and not (was_asked or yes):
                raise learned_meanwhile()
            return replace(export, meta=succeeding(model.meta, export.meta), partitions=marks_over(model, export))

        repair(writer, "imported an export", mend, accepts_gaps=True, loaded=model)
    note(f"Imported model {settings.model!r}: {size_of(export)}.")


def _has_learned(model: Snapshot) -> bool:
    return bool(model.counts or model.classes or model.remembered)
