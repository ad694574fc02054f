"""`python -m benchmarks.speed`."""

import importlib
import logging
import sys
from pathlib import Path

import click
import msgspec

from benchmarks.speed.plan import Plan
from benchmarks.speed.plot import plot
from benchmarks.speed.servers import local_servers
from streambayes.errors import StreambayesError

PARTS = ["throughput", "latency", "scale", "ways", "soak", "sharing"]
FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def _names(_context: click.Context, _option: click.Parameter, text: str) -> list[str]:
    return text.replace(",", " ").split()


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(PARTS), default="throughput", show_default=True)
@click.option("--only", default="", callback=_names, metavar="A,B", help="These contestants, clients or ways in.")
@click.option("--workloads", default="", callback=_names, metavar="A,B", help="Streams; sms-10 is sms, 10% labeled.")
@click.option("--events", type=click.IntRange(min=500), help="Events in each run. Each part has its own default.")
@click.option("--cap", type=click.FloatRange(min=0.1), default=3.0, show_default=True, help="Seconds for a timed loop.")
@click.option("--json", "json_path", type=FILE, help="Save the tables, and the runs behind them.")
@click.option("--plot", "plot_path", type=FILE, help="Save the throughput table as a PNG.")
def main(part: str, json_path: Path | None, plot_path: Path | None, **choices: object) -> None:
    """Measure one part, and print it as Markdown. Run it on a quiet machine.

    FOLDER holds labeled streams as NAME.jsonl.gz. Generated streams stand in for any that it lacks.
    """
    if plot_path and part != "throughput":
        raise click.UsageError("only the throughput part has a plot")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    tables = []
    try:
        with local_servers() as servers:
            for table in importlib.import_module(f"benchmarks.speed.{part}").measure(servers, Plan(**choices)):
                tables.append(table)
                click.echo(table.markdown())
                if json_path:
                    json_path.write_bytes(msgspec.json.format(msgspec.json.encode(tables)))
    except StreambayesError as error:
        raise click.ClickException(str(error)) from None
    if plot_path:
        plot(tables[0], plot_path)
    sys.exit(any(table.failures for table in tables))


if __name__ == "__main__":
    main()
