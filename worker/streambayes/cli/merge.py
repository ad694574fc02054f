"""`streambayes merge`."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import click

from streambayes.cli.consent import ask, learned_meanwhile, listed, yes_option
from streambayes.cli.options import with_settings
from streambayes.cli.terminal import counted, note
from streambayes.core.names import LONGEST, escape
from streambayes.core.snapshot import Snapshot
from streambayes.settings import resolve


@click.command()
@click.argument("classes", metavar="FROM...", nargs=-1, required=True)
@click.argument("into")
@yes_option
@with_settings("redis")
def merge(classes: Sequence[str], into: str, yes: bool, given: dict[str, Any]) -> None:
    """Join classes into one, or rename a class, while workers run.

    INTO may be a class or a new name. A later event with an old label starts that class again.

    \b
    Example:
      streambayes merge Billing invoices billing
    """
    from streambayes.core.repairs import merged, thresholds_after
    from streambayes.core.selection import find_classes
    from streambayes.core.stored_settings import stored_in
    from streambayes.store import Writer, load_model, repair

    into = into.strip()
    if not 0 < len(into) <= LONGEST or into.encode(errors="ignore").decode() != into:
        raise click.UsageError(f"INTO must be UTF-8 text of 1 to {LONGEST} characters")
    settings, target = resolve(given), escape(into)
    with closing(Writer(settings.redis_url, settings.model)) as writer:
        model = load_model(writer)
        if not (sources := find_classes(model, [name for name in classes if name.strip() != into])):
            raise click.UsageError("FROM and INTO are the same class")
        old, new = stored_in(model.meta).get("thresholds", {}), thresholds_after(model, sources, target)
        thresholds = [f"The thresholds change from {old} to {new}; change them in your own settings too."] * (
            old != new
        )
        if is_rename := len(sources) == 1 and target not in model.classes:
            ask(thresholds, yes=True)
        else:
            events = counted(sum(model.classes.get(name, 0) for name in sources), "event")
            line = f"Model {settings.model!r} will count the {events} of {listed(sources)} as {into!r}, for good."
            ask([line, *thresholds], yes)

        def mend(model: Snapshot) -> Snapshot:
            if is_rename and not yes and target in model.classes:
                raise learned_meanwhile()
            return merged(model, sources, target)

        done = f"renamed {listed(sources)} to {into!r}" if is_rename else f"merged {listed(sources)} into {into!r}"
        repair(writer, done, mend, loaded=model)
    note(f"{done[0].upper()}{done[1:]}.")
