"""`streambayes status`."""

from typing import TYPE_CHECKING, Any

import click
import msgspec

from streambayes.cli.options import with_settings
from streambayes.cli.terminal import counted, literal, printable, printable_json

if TYPE_CHECKING:
    from streambayes.diagnosis import Report

_COLUMNS = ("start", "end", "learned", "published", "learn_lag", "publish_lag")


@click.command(short_help="Show connections, lag, and what is wrong.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@with_settings("redis", "bootstrap_servers", "input_topic", "label_topic", "kafka_client", "kafka")
def status(as_json: bool, given: dict[str, Any]) -> None:
    """Show the connections, each partition's positions and lag, and what is wrong with its remedy.

    The exit status is 1 if something is wrong. The topics are those that the model has read, unless you name some.

    \b
    Example:
      streambayes status --model fraud
    """
    import logging

    from streambayes.diagnosis import diagnose

    logging.basicConfig(handlers=[logging.NullHandler()])  # the report says once what a client would log at each try
    report = diagnose(given)
    if as_json:
        click.echo(printable_json(msgspec.json.encode(report).decode()))
    else:
        _print_servers(report)
        _print_partitions(report)
        _print_findings(report)
    if not report.ok:
        raise SystemExit(1)


def _print_servers(report: "Report") -> None:
    from rich.filesize import decimal

    kafka, redis, totals = report.kafka, report.redis, report.totals
    states = {True: "connected", False: "not connected"}
    memory = " of ".join(decimal(size) for size in (redis.used_bytes, redis.max_bytes) if size)
    model = report.model
    if totals:
        classes = f"{totals.classes:,} class{'' if totals.classes == 1 else 'es'}"
        model += f": {classes}, {counted(totals.labels, 'label')}, {counted(totals.predictions, 'prediction')}"
    click.echo(printable(f"Kafka  {kafka.address}, {states[kafka.connected]}"))
    click.echo(printable(f"Redis  {redis.address}, {states[redis.connected]}{memory and f', {memory} used'}"))
    click.echo(printable(f"Model  {model}"))


def _print_partitions(report: "Report") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if not report.partitions:
        return
    numbers = (Column(name.replace("_", " "), justify="right") for name in _COLUMNS)
    table = Table("partition", *numbers, box=None, pad_edge=False)
    for each in report.partitions:
        cells = ("-" if (number := getattr(each, name)) is None else f"{number:,}" for name in _COLUMNS)
        table.add_row(literal(f"{each.topic}:{each.partition}"), *cells)
    click.echo()
    Console(width=500).print(table)  # a narrow terminal wraps a line, where rich would cut digits


def _print_findings(report: "Report") -> None:
    click.echo()
    for heading, colour, findings in ("Problem:", "red", report.problems), ("Note:", "yellow", report.notes):
        for finding in findings:
            click.echo(f"{click.style(heading, fg=colour)} {printable(finding.message)}")
    if report.ok:
        click.secho("Nothing is wrong.", fg="green")
