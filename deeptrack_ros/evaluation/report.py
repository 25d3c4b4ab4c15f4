"""Gathers measures by tracker, sequence and attribute, and prints them as tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from deeptrack_ros.evaluation.metrics import BY_SEQUENCE, Measures, Share, measure_all
from deeptrack_ros.evaluation.reliability import reliability
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial

Summary = dict[str, Any]

FORMAT = 1
HEADINGS = {
    "auc": ("AUC", ".3f"),
    "precision": ("Precision", ".3f"),
    "f_score": ("F-score", ".3f"),
    "visible_wrong": ("Visible but wrong", ".1%"),
    "right_visible": ("Right and visible", ".1%"),
    "in_ellipse": ("In ellipse", ".1%"),
    "absent_visible": ("Absent but visible", ".1%"),
    "recovered": ("Recovered", ".1%"),
    "held": ("Held", ".1%"),
    "wrong": ("Wrong", ".1%"),
    "strayed": ("Strayed", ".1%"),
    "gone_visible": ("Gone but visible", ".1%"),
    "taken": ("Taken", ".1%"),
    "found_again": ("Found again", ".1%"),
    "held_dark": ("Dark", ".1%"),
    "held_bright": ("Bright", ".1%"),
    "held_tint": ("Tint", ".1%"),
    "cpu_ms": ("CPU ms", ".2f"),
    "cpu_ms_99": ("99th percentile", ".1f"),
}


def summarise(results: Iterable[tuple[Trial, Track]]) -> Summary:
    """One tracker under one protocol. A sequence's trials and seeds are pooled."""
    results = list(results)
    trials: dict[str, list[tuple[Trial, Track]]] = defaultdict(list)
    members: dict[str, set[str]] = defaultdict(set)
    times = []
    for trial, track in results:
        times.append(track.cpu_ms[1:])
        trials[trial.sequence.name].append((trial, track))
        for attribute in trial.sequence.attributes:
            members[attribute].add(trial.sequence.name)
    sequences = {
        name: {key: Share.pooled(m[key] for m in measured) for key in measured[0]}
        for name, measured in zip(trials, map(measure_all, trials.values()), strict=True)
    }
    timed = [ms for ms in np.concatenate(times).tolist() if not np.isnan(ms)]
    slowest = {"cpu_ms_99": round(float(np.percentile(timed, 99)), 3) if timed else None}
    return {
        "overall": _combine(list(sequences.values())) | slowest,
        "attributes": {
            attribute: _combine([sequences[name] for name in sorted(names)])
            for attribute, names in sorted(members.items())
        },
        "sequences": {name: _combine([measures]) for name, measures in sequences.items()},
        "reliability": reliability(results),
    }


def _combine(sequences: list[Measures]) -> dict[str, Any]:
    combined: dict[str, Any] = {"sequence_count": len(sequences)}
    for key in sequences[0]:
        shares = [measures[key] for measures in sequences]
        if key in BY_SEQUENCE:
            shares = [Share(share.value, 1) for share in shares]
        value = np.round(Share.pooled(shares).value, 5)
        combined[key] = None if np.isnan(value).any() else value.tolist()
    if "f_score" in combined:
        scores = (round(float(measures["f_score"].value), 5) for measures in sequences)
        combined["survival_curve"] = sorted(scores, reverse=True)
    return combined


def tables(protocol: str, summaries: dict[str, Summary], by_sequence: bool) -> Iterator[str]:
    """Markdown: every measure overall, the first by attribute, reliability, and sequences."""
    keys = [key for key in HEADINGS if key in next(iter(summaries.values()))["overall"]]
    rows = [
        [label, str(s["overall"]["sequence_count"]), *(_cell(s["overall"], key) for key in keys)]
        for label, s in summaries.items()
    ]
    yield markdown_table([protocol, "Sequences", *(HEADINGS[key][0] for key in keys)], rows)

    main = next(key for key in ("auc", "recovered", *keys) if key in keys)
    yield from _by_group("attributes", main, summaries)
    yield from _reliability_table(summaries)
    if by_sequence and main in ("auc", "recovered"):
        yield from _by_group("sequences", main, summaries)
    elif by_sequence:
        keys = [key for key in keys if not key.startswith("cpu")]
        rows = [
            [name, label, *(_cell(measures, key) for key in keys)]
            for label, summary in summaries.items()
            for name, measures in summary["sequences"].items()
        ]
        yield markdown_table([protocol, "Tracker", *(HEADINGS[key][0] for key in keys)], rows)


def _by_group(group: str, key: str, summaries: dict[str, Summary]) -> Iterator[str]:
    names = sorted({name for summary in summaries.values() for name in summary[group]})
    rows = [
        [name, *(_cell(s[group].get(name, {}), key) for s in summaries.values())] for name in names
    ]
    if rows:
        yield markdown_table([f"{HEADINGS[key][0]} by {group[:-1]}", *summaries], rows)


def _reliability_table(summaries: dict[str, Summary]) -> Iterator[str]:
    columns = {
        label: {
            "{from:.1f} to {to:.1f}".format(**b): "{right:.1%} of {boxes}".format(**b) for b in bins
        }
        for label, summary in summaries.items()
        if (bins := summary["reliability"])
    }
    rows = [
        [span, *(column.get(span, "-") for column in columns.values())]
        for span in sorted(set().union(*columns.values()))
    ]
    if rows:
        yield markdown_table(["Right by score", *columns], rows)


def _cell(measures: dict[str, Any], key: str) -> str:
    return "-" if measures.get(key) is None else format(measures[key], HEADINGS[key][1])


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)
