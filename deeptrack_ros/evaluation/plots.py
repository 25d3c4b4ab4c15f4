"""Success, precision, survival and reliability plots, and accuracy against time."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from deeptrack_ros.evaluation.metrics import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS
from deeptrack_ros.evaluation.report import Summary
from deeptrack_ros.files import written_whole

# For each curve: the measure that ranks it, its x values, and its axes' labels.
PLOTS = {
    "success": ("auc", OVERLAP_THRESHOLDS, "Overlap threshold", "Share of frames"),
    "precision": ("precision", PIXEL_THRESHOLDS, "Centre error threshold, px", "Share of frames"),
    "survival": ("f_score", None, "Sequences, best first", "F-score"),
}


def save_plots(protocol: str, summaries: dict[str, Summary], folder: Path) -> None:
    for name, figure in _figures(protocol, summaries):
        with written_whole(folder / f"{protocol}_{name}.png") as scratch:
            figure.savefig(scratch, dpi=120)


def _figures(protocol: str, summaries: dict[str, Summary]) -> Iterator[tuple[str, Figure]]:
    if scored := {label: s["reliability"] for label, s in summaries.items() if s["reliability"]}:
        yield "reliability", _reliability(protocol, scored)
    overall = {label: s["overall"] for label, s in summaries.items() if "auc" in s["overall"]}
    if not overall:
        return
    for name, (key, xs, x_label, y_label) in PLOTS.items():
        figure = Figure(figsize=(7, 5), layout="constrained")
        axes = figure.subplots()
        axes.set(title=f"{protocol.upper()} {name}", xlabel=x_label, ylabel=y_label, ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        ranked = sorted(overall, key=lambda label: -overall[label][key])
        for label in ranked:
            curve = overall[label][f"{name}_curve"]
            axes.plot(range(1, len(curve) + 1) if xs is None else xs, curve, marker=".")
        names = [_plain(f"[{overall[label][key]:.3f}] {label}") for label in ranked]
        axes.legend(names, fontsize="small")
        yield name, figure
    if timed := {label: figures for label, figures in overall.items() if figures["cpu_ms"]}:
        yield "time", _against_time(timed)


def _reliability(protocol: str, scored: dict[str, list[dict[str, float]]]) -> Figure:
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    axes.set(
        title=f"Reliability: {protocol}", xlabel="Score", ylabel="Share of boxes that are right"
    )
    axes.grid(alpha=0.3)
    for bins in scored.values():
        axes.plot([b["mean_score"] for b in bins], [b["right"] for b in bins], marker="o")
    axes.legend(list(map(_plain, scored)), fontsize="small")
    axes.plot((0, 1), (0, 1), ":", color="grey")
    return figure


def _against_time(overall: dict[str, Summary]) -> Figure:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="CPU time a frame, ms", ylabel="Success AUC", xscale="log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_minor_formatter("")
    axes.margins(0.15)
    axes.grid(alpha=0.3)
    for label, figures in overall.items():
        point = figures["cpu_ms"], figures["auc"]
        axes.plot(*point, "o")
        axes.annotate(_plain(label), point, (0, 6), textcoords="offset points", ha="center", size=8)
    return figure


def _plain(text: str) -> str:
    """Or what lies between dollar signs would be read as mathematics."""
    return text.replace("$", r"\$")
