"""`streambayes inspect`."""

from typing import Any

import click

from streambayes.cli.options import with_settings


@click.command(short_help="Show what a model has learned.")
@click.option("--class", "label", metavar="NAME", help="Show one class and its most telling values.")
@click.option("--field", metavar="NAME", help="Show one field, or keep to it.")
@click.option("--value", metavar="TEXT", help="Show one value across the classes: refund, or text=refund.")
@click.option("--search", metavar="TEXT", help="List the values that hold this text.")
@click.option("--top", type=click.IntRange(min=1), default=20, metavar="N", help="Rows in a table.  [default: 20]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--from-export", metavar="PATH", help="Read an export, not Redis.")
@with_settings("redis")
def inspect(as_json: bool, from_export: str | None, given: dict[str, Any], **asked: Any) -> None:
    """Show a model's quality, classes, fields and most telling values. It never writes.

    \b
    Examples:
      streambayes inspect
      streambayes inspect --class billing
      streambayes inspect --value refund --json
    """
    from contextlib import closing

    from streambayes.cli.looking.inspection import show_models, show_report
    from streambayes.cli.looking.report import Question, add_redis, models_in, report_on, spelled
    from streambayes.cli.looking.screen import Screen, print_json
    from streambayes.core.summary import Summary
    from streambayes.garbage import collect_seldom
    from streambayes.settings import resolve
    from streambayes.store import Reader, no_such_model
    from streambayes.store.connection import address_of

    settings, question, screen = resolve(given), Question(**asked), Screen()
    if question.value is not None and question.search is not None:
        raise click.UsageError("give --value or --search, not both")
    collect_seldom()
    with closing(Reader(settings.redis_url, settings.model)) as reader:
        if from_export:
            from streambayes.exports import read_export

            snapshot, title = read_export(from_export), f"Export {from_export}"
        elif snapshot := reader.load():
            snapshot.confusion = reader.hash("confusion")
            title = f"Model {settings.model} in Redis at {address_of(settings.redis_url)}"
        elif "model" not in given and question == Question(top=question.top) and (models := models_in(reader)):
            return print_json({"model": None, "models": models}) if as_json else show_models(screen, models)
        else:
            raise no_such_model(reader)
        summary = Summary(snapshot)
        question = spelled(question, summary)
        report = report_on(snapshot, summary, question)
        if not from_export:
            add_redis(report, snapshot, question, reader)
    return print_json(report) if as_json else show_report(screen, report, question, title)
