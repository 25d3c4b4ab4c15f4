"""Success, precision and survival plots, and accuracy against time."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from deeptrack_ros.evaluation.metrics import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS
from deeptrack_ros.evaluation.report import Summary

# For each curve: the measure that ranks it, its x values, and its axes' labels.
PLOTS = {
    "success": ("auc", OVERLAP_THRESHOLDS, "Overlap threshold", "Share of frames"),
    "precision": ("precision", PIXEL_THRESHOLDS, "Centre error threshold, px", "Share of frames"),
    "survival": ("f_score", None, "Sequences, best first", "F-score"),
}


def save_plots(protocol: str, summaries: dict[str, Summary], folder: Path) -> None:
    overall = {label: summary["overall"] for label, summary in summaries.items()}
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
        figure.savefig(folder / f"{protocol}_{name}.png", dpi=120)
    if timed := {label: figures for label, figures in overall.items() if figures["cpu_ms"]}:
        _against_time(timed).savefig(folder / f"{protocol}_time.png", dpi=120)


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
