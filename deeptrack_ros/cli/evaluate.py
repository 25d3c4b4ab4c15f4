"""Measure trackers, OpenCV's peers and published boxes on annotated footage."""

import argparse
import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from deeptrack_ros.cli.options import add_setting_options, given_settings, positive
from deeptrack_ros.errors import InputError, SettingError
from deeptrack_ros.evaluation import report
from deeptrack_ros.evaluation.contact_sheets import save_sheets
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.entrants import ENTRANT_CHOICE, Entrant, entrants_of
from deeptrack_ros.evaluation.protocols import PROTOCOLS, trials_of
from deeptrack_ros.evaluation.published import published_folders, published_tracks
from deeptrack_ros.evaluation.runner import Job, run_jobs
from deeptrack_ros.evaluation.selection import choose
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.files import written_whole

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add(
        "datasets",
        metavar="DATASET",
        type=Path,
        nargs="+",
        help="A sequence's folder, or any above.",
    )
    add(
        "--tracker",
        metavar="NAME[:KEY=VALUE,...]",
        help=f"Each {ENTRANT_CHOICE.allowed}. Default: fusion, unless --published is given.",
        **several,
    )
    add("--published", metavar="DIR", type=Path, help="Folders of boxes to score.", **several)
    add("--peer-weights", metavar="DIR", type=Path, help="The ONNX files for nano and vit.")
    add("--protocol", type=str.lower, choices=PROTOCOLS, help="Default: ope.", **several)
    add(
        "--sequences",
        metavar="NAME",
        help="Only these; * matches any text, and @FILE lists names.",
        **several,
    )
    add("--frames", type=positive, help="Only the first so many frames of each sequence.")
    add("--seeds", type=positive, default=1, help="Average over so many seeds, from --seed on.")
    add("--jobs", type=positive, default=1, help="Processes to run at once.")
    add("--by-sequence", action="store_true", help="Print each sequence's score too.")
    add("--output", type=Path, default=Path("results"), help="Results already here are reused.")
    add_setting_options(parser)


def run(arguments: argparse.Namespace) -> None:
    entrants = _entrants(arguments)
    trials = _trials(arguments)
    results: dict[str, dict[str, list[tuple[Trial, Track]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    published = [folder for given in arguments.published for folder in published_folders(given)]
    for folder in published:
        taken = {entrant.label for entrant in entrants} | set(results["ope"])
        label = str(folder) if folder.name in taken else folder.name
        results["ope"][label] = published_tracks(folder, trials)

    boxes = _prepare_output(arguments.output)
    # Trackers take turns on each sequence, so that their times meet the same conditions.
    jobs = [
        Job(entrant, trial, boxes, arguments.frames) for trial in trials for entrant in entrants
    ]
    run_jobs(jobs, arguments.jobs)
    for job in jobs:
        track = job.track()
        results[job.trial.protocol][job.entrant.label].append((job.trial, track))
        sheets = arguments.output / "failures" / job.path.parent.relative_to(boxes)
        save_sheets(job.trial, track, sheets)

    summaries = {
        protocol: {label: report.summarise(tracks) for label, tracks in by_label.items()}
        for protocol, by_label in results.items()
    }
    _write_report(summaries, jobs, arguments.output)
    for protocol, by_label in summaries.items():
        print(*report.tables(protocol, by_label, arguments.by_sequence), sep="\n\n", end="\n\n")
    logger.info("wrote report.json, plots, boxes and failures to %s", arguments.output)


def _entrants(arguments: argparse.Namespace) -> list[Entrant]:
    labels = arguments.tracker or ([] if arguments.published else [ENTRANT_CHOICE.default])
    common = given_settings(arguments)
    entrants = [
        entrant
        for label in dict.fromkeys(labels)
        for entrant in entrants_of(label, common, arguments.seeds, arguments.peer_weights)
    ]
    if unused := set(common).difference(*(dict(entrant.settings) for entrant in entrants)):
        raise SettingError(f"none of the chosen trackers has the setting {min(unused)}")
    return entrants


def _trials(arguments: argparse.Namespace) -> list[Trial]:
    dataset = find_sequences(*arguments.datasets)
    chosen = choose(dataset, arguments.sequences) if arguments.sequences else dataset
    trials = []
    for protocol in dict.fromkeys(arguments.protocol or ["ope"]):
        found = [t for s in chosen for t in trials_of(protocol, s, dataset, arguments.frames)]
        if not found:
            raise InputError(f"{protocol} needs {PROTOCOLS[protocol].needs}")
        trials += found
    return trials


def _prepare_output(folder: Path) -> Path:
    boxes = folder / "boxes"
    if not boxes.is_dir() and folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give --output a new or empty folder")
    boxes.mkdir(parents=True, exist_ok=True)
    return boxes


def _write_report(
    summaries: dict[str, dict[str, report.Summary]], jobs: list[Job], folder: Path
) -> None:
    from deeptrack_ros.evaluation.plots import save_plots  # matplotlib is slow to import.

    runs = {
        job.path.parents[1].name: {"label": job.entrant.label, **job.entrant.recipe} for job in jobs
    }
    content = {"format": report.FORMAT, "runs": runs, "protocols": summaries}
    with written_whole(folder / "report.json") as scratch:
        scratch.write_text(json.dumps(content, indent=1))
    for protocol, by_label in summaries.items():
        save_plots(protocol, by_label, folder)
