"""`streambayes forget`."""

import shlex
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from streambayes.cli.consent import ask, listed, size_of, yes_option
from streambayes.cli.options import with_settings
from streambayes.cli.terminal import counted, note
from streambayes.core.snapshot import Snapshot
from streambayes.settings import resolve

if TYPE_CHECKING:
    from streambayes.store import Writer


@click.command()
@click.option("--value", "values", multiple=True, metavar="[FIELD=]VALUE", help="A value, word or phrase. Repeats.")
@click.option(
    "--field", "fields", multiple=True, metavar="PATH", help="A whole field; with --value, where to look. Repeats."
)
@click.option("--class", "classes", multiple=True, metavar="NAME", help="A class. Repeats.")
@yes_option
@with_settings("redis")
def forget(
    values: Sequence[str], fields: Sequence[str], classes: Sequence[str], yes: bool, given: dict[str, Any]
) -> None:
    """Take a value, field or class out of a model, while workers run.

    It goes from the counts, the weights and the remembered events. Later events can teach it again.

    \b
    Example:
      streambayes forget --value text=refund
      streambayes forget --field customer.email
      streambayes forget --class spam --yes
    """
    if bool(values or fields) == bool(classes):
        raise click.UsageError("name what to forget: --value or --field, or else --class")
    from streambayes.store import Writer, erase_changes, load_model

    settings = resolve(given)
    with closing(Writer(settings.redis_url, settings.model)) as writer:
        model = load_model(writer)
        if classes:
            _forget_classes(writer, model, classes, yes)
        else:
            _forget_values(writer, model, fields, values, yes)
        erase_changes(writer)
    note("Forgotten.")
    if fields and not values:
        note(_how_to_ignore(model, fields))


def _forget_classes(writer: "Writer", model: Snapshot, classes: Sequence[str], yes: bool) -> None:
    from streambayes.core.repairs import without_classes
    from streambayes.core.selection import find_classes
    from streambayes.store import repair

    gone = find_classes(model, classes)
    loss = Snapshot(
        counts={name: model.counts.get(name, {}) for name in gone},
        classes={name: model.classes.get(name, 0) for name in gone},
    )
    ask([f"Model {writer.model!r} will forget {listed(gone)}: {size_of(loss)}."], yes)
    description = "forgot a class" if len(gone) == 1 else f"forgot {len(gone):,} classes"
    repair(writer, description, lambda now: without_classes(now, gone), loaded=model)


def _forget_values(writer: "Writer", model: Snapshot, fields: Sequence[str], values: Sequence[str], yes: bool) -> None:
    from streambayes.core.repairs import without_values
    from streambayes.core.selection import Index
    from streambayes.store import repair

    gone = Index(model).select(fields, values)
    counts = counted(sum(name in gone for each in model.counts.values() for name in each), "count")
    what = listed(gone.names) if values else f"the field{'s' * (len(gone.fields) > 1)} {listed(gone.fields)}"
    ask([f"Model {writer.model!r} will forget {what}: {counts}, pairs included."], yes)
    # The log outlives what is forgotten, so it names no value, and only those fields that the user named.
    description = f"forgot {counted(len(values), 'value')}" if values else f"forgot the field {', '.join(fields)}"
    repair(writer, description, lambda now: without_values(now, gone), loaded=model)


def _how_to_ignore(model: Snapshot, fields: Sequence[str]) -> str:
    from streambayes.core.features import matches
    from streambayes.core.stored_settings import stored_in

    ignored = resolve({}, stored_in(model.meta)).fields.ignore
    if not (new := [path for path in fields if not matches(path, ignored)]):
        return "It is in fields.ignore, so it will not be learned again."
    return (
        "New events will teach it again. To stop that, add it to fields.ignore and restart a worker "
        f"(--fields-ignore {shlex.quote(','.join([*ignored, *new]))}); then forget what came meanwhile."
    )
