"""Prints the benchmark's tables, in Markdown."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from benchmarks.accuracy.answers import Answers
from benchmarks.accuracy.orders import accuracy_by_order
from benchmarks.accuracy.ours import streambayes
from benchmarks.accuracy.peers import PEERS, RIVER_NB, SLOW_PEERS, Peer, answers_of
from benchmarks.accuracy.streams import Event, examples_of, read_streams
from benchmarks.accuracy.swap import HALF_LIFE, SWAP_AT, swap_figures

_PARTS = ("peers", "order", "drift")
_OURS = "streambayes"
_MEASURES = {
    "accuracy": ("Accuracy, test-then-train (%)", 1),
    "log_loss": ("Log loss", 3),
    "calibration_error": ("Expected calibration error, second half", 3),
}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", "parts", type=click.Choice(_PARTS), multiple=True, default=_PARTS, help="Run just this part.")
@click.option("--slow-peers", is_flag=True, help="Also run River's logistic regression, and VW with other options.")
@click.option("--seed", default=0, help="Seeds the orders and the drift stream.")
def main(folder: Path, parts: tuple[str, ...], slow_peers: bool, seed: int) -> None:
    """Measures streambayes beside River and Vowpal Wabbit on each NAME.jsonl or NAME.jsonl.gz in FOLDER.

    Every line is a flat JSON object with its class in `label`.
    """
    streams = read_streams(folder)
    if not streams:
        raise click.UsageError(f"{folder} has no .jsonl or .jsonl.gz file")
    if "peers" in parts:
        _compare(streams, PEERS | SLOW_PEERS if slow_peers else PEERS)
    if "order" in parts:
        by_order = {name: accuracy_by_order(events, seed) for name, events in streams.items()}
        _show("Held-out accuracy by the order of training (%)", _with_mean(by_order), 1)
    if "drift" in parts:
        swaps = {name: swap_figures(events, seed) for name, events in streams.items()}
        _show(f"A swap after {SWAP_AT:,} events: reports, and accuracy with half_life = {HALF_LIFE} (%)", swaps, 1)


def _compare(streams: dict[str, list[Event]], peers: dict[str, Peer]) -> None:
    contests = {name: _contest(events, peers) for name, events in streams.items()}
    for measure, (title, decimals) in _MEASURES.items():
        rows = {name: {who: getattr(each[who], measure) for who in each} for name, each in contests.items()}
        _show(title, _with_mean(rows), decimals)
    errors = [(100 - each[_OURS].accuracy, 100 - each[RIVER_NB].accuracy) for each in contests.values()]
    cut = fmean(1 - ours / theirs for ours, theirs in errors if theirs)
    click.echo(f"Errors cut against {RIVER_NB}, averaged over the streams: {cut:.1%}\n")


def _contest(events: list[Event], peers: dict[str, Peer]) -> dict[str, Answers]:
    examples = examples_of(events)
    return {
        _OURS: streambayes(events),
        "with pairs": streambayes(events, fields={"pairs": True}),
        "textbook": streambayes(events, scoring="textbook"),
    } | {name: answers_of(peer, examples) for name, peer in peers.items()}


def _with_mean(rows: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return rows | {"mean": {key: fmean(row[key] for row in rows.values()) for key in next(iter(rows.values()))}}


def _show(title: str, rows: Mapping[str, Mapping[str, float | None]], decimals: int) -> None:
    table = Table("stream", *(Column(key, justify="right") for key in next(iter(rows.values()))), box=box.MARKDOWN)
    for name, row in rows.items():
        table.add_row(name, *(f"{x:.{decimals}f}" if isinstance(x, float) else str(x) for x in row.values()))
    Console(width=200, markup=False).print(title, table)


if __name__ == "__main__":
    main()
