"""`streambayes explain`."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from streambayes.cli.options import with_settings
from streambayes.settings import Settings, resolve

if TYPE_CHECKING:
    from streambayes.core.snapshot import Snapshot


@click.command(short_help="Classify one event, and show why.")
@click.argument("event")
@click.option("--top", type=click.IntRange(min=1), default=20, metavar="N", help="Values to list.  [default: 20]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every value.")
@click.option("--from-export", metavar="PATH", help="Read an export, not Redis.")
@with_settings("redis", "scoring", "alpha")
def explain(event: str, top: int, as_json: bool, from_export: str | None, given: dict[str, Any]) -> None:
    """Classify EVENT as a worker would, and show what each of its values added. It never writes or learns.

    EVENT is a JSON object, or - to read one from stdin. If the model has one text field, plain text will do.

    \b
    Examples:
      streambayes explain '{"text": "I was charged twice", "channel": "email"}'
      streambayes explain "I was charged twice"
    """
    from streambayes.garbage import collect_seldom

    if event == from_export == "-":
        raise click.UsageError("only one of the event and the export can come from stdin")
    text = sys.stdin.buffer.read() if event == "-" else os.fsencode(event)
    collect_seldom()
    if from_export:
        from streambayes.exports import read_export

        snapshot = read_export(from_export)
    else:
        snapshot = _read_while_kernels_load(resolve(given))

    from streambayes.cli.looking.reasons import as_event, show_explanation
    from streambayes.cli.looking.screen import Screen, print_json
    from streambayes.core.absorbing import load
    from streambayes.core.explanation import explain_event
    from streambayes.core.stored_settings import settings_for

    settings = settings_for(given, snapshot)
    model = load(settings, snapshot)
    collect_seldom()  # or exiting would scan all that numba has loaded
    explanation = explain_event(model, as_event(text, model), settings.model)
    if as_json:
        print_json(explanation)
    else:
        show_explanation(Screen(), explanation, top)


def _read_while_kernels_load(settings: Settings) -> "Snapshot":
    """On a large model, each takes about as long as the other."""
    from concurrent.futures import ThreadPoolExecutor

    from streambayes.store import read_model

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_model, settings)
        from streambayes.core.model import Model

        if not reading.done():
            Model(settings)
        return reading.result()
