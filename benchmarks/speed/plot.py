"""The throughput table as bars."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed.table import Table


def plot(table: Table, path: Path) -> None:
    rows = sorted(table.rows, key=lambda row: row["geometric mean"])
    figure = Figure(figsize=(9, 1.2 + 0.4 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for row in rows:
        name, mean, (low, high) = row["worker"], row["geometric mean"], row["range"]
        color = "#2563eb" if name.startswith("streambayes") else "#e2e8f0" if name.startswith("no model") else "#94a3b8"
        whisker = [[max(mean - low, 0)], [max(high - mean, 0)]]
        axes.barh(name, mean, xerr=whisker, color=color, error_kw={"ecolor": "#334155", "linewidth": 1})
        axes.annotate(f"{mean:,.0f}" if mean >= 10 else f"{mean:.1f}", (mean, name), (3, 3), textcoords="offset points")
    axes.set_xlabel("thousands of events a second: geometric mean and range")
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130, format="png")
