"""`streambayes evaluate`."""

from typing import Any

import click

from streambayes.cli.options import with_settings


@click.command()
@click.argument("file")
@click.option("--test", metavar="FILE", help="Report on this held-out file, which is never learned.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--all-classes", is_flag=True, help="List every class in the tables, however many there are.")
@with_settings("model")
def evaluate(file: str, test: str | None, as_json: bool, all_classes: bool, given: dict[str, Any]) -> None:
    """Measure how well a labeled file is classified, with no servers.

    Each event is tested and then learned, as a worker would do it. Bad lines are left out and counted, and the
    first are named on stderr.

    \b
    Example:
      streambayes evaluate tickets.csv --label-field queue
    """
    import msgspec

    from streambayes.cli.logs import set_up_logging
    from streambayes.cli.terminal import file_progress, note, printable_json
    from streambayes.evaluation import Evaluation
    from streambayes.files import read_file
    from streambayes.garbage import collect_seldom
    from streambayes.settings import resolve

    if file == test == "-":
        raise click.UsageError("only one of FILE and --test can be stdin")
    set_up_logging(given.get("log_format", "text"))
    settings = resolve(given)
    evaluation = Evaluation(settings)
    collect_seldom()
    for path, step in (file, evaluation.train), (test, evaluation.test):
        if path is not None:
            with file_progress(path) as progress:
                step("stdin" if path == "-" else path, read_file(path, settings, settings.batch_size, progress))
    report = evaluation.report()

    for each in filter(None, (report.file, report.test_file)):
        for bad in each.first_bad:
            note(f"{each.name}, line {bad.line}: {bad.reason}")
        if more := each.bad - len(each.first_bad):
            note(f"{each.name}: and {more:,} more")
    if as_json:
        print(printable_json(msgspec.json.encode(report).decode()))
    else:
        from streambayes.cli.evaluation_tables import show

        show(report, all_classes)
