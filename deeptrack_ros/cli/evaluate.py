"""Measure trackers, OpenCV's peers and published boxes on annotated footage."""

import argparse
import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deeptrack_ros.cli.options import add_setting_options, given_settings, positive
from deeptrack_ros.errors import InputError, SettingError
from deeptrack_ros.evaluation import report, results_folder
from deeptrack_ros.evaluation.contact_sheets import save_sheets
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.entrants import ENTRANT_CHOICE, Entrant, entrants_of
from deeptrack_ros.evaluation.protocols import PROTOCOLS, trials_of
from deeptrack_ros.evaluation.published import published_folders, published_tracks
from deeptrack_ros.evaluation.runner import Job, run_jobs
from deeptrack_ros.evaluation.selection import choose
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial

Results = dict[str, dict[str, list[tuple[Trial, Track]]]]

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
    add("--published", metavar="DIR", type=Path, help="Boxes or results to score.", **several)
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


def run(
    arguments: argparse.Namespace,
    for_trial: Callable[[Entrant, Trial], Entrant] = lambda entrant, _: entrant,
) -> None:
    """`for_trial` lets a cross-validation give each trial its own weights."""
    from deeptrack_ros.evaluation.plots import save_plots  # matplotlib is slow to import.

    entrants, trials, output = _entrants(arguments), _trials(arguments), arguments.output
    boxes = output / results_folder.BOXES
    # Trackers take turns on each sequence, so that their times meet the same conditions.
    jobs = [
        Job(for_trial(entrant, trial), trial, boxes, arguments.frames)
        for trial in trials
        for entrant in entrants
        if entrant.runs_under(trial.protocol)
    ]
    results = _published(arguments.published, trials, {entrant.label for entrant in entrants})
    _refuse_idle(entrants, trials, jobs, results)
    results_folder.prepare(output, _inputs(arguments, trials))

    run_jobs(jobs, arguments.jobs)
    for job in jobs:
        track = job.track()
        results[job.trial.protocol][job.entrant.label].append((job.trial, track))
        sheets = output / results_folder.FAILURES / job.path.parent.relative_to(boxes)
        save_sheets(job.trial, track, sheets)

    summaries = {
        protocol: {label: report.summarise(tracks) for label, tracks in by_label.items()}
        for protocol, by_label in results.items()
    }
    results_folder.write_report(output, jobs, summaries)
    for protocol, by_label in summaries.items():
        save_plots(protocol, by_label, output)
        tables = report.tables(protocol, by_label, arguments.by_sequence)
        print(*tables, sep="\n\n", end="\n\n", flush=True)
    logger.info("wrote report.json, plots, boxes and failures to %s", output)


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


def _published(folders: list[Path], trials: list[Trial], taken: set[str]) -> Results:
    """By protocol, then by label."""
    results: Results = defaultdict(lambda: defaultdict(list))
    for given in dict.fromkeys(folders):
        if results_folder.runs_in(given) is not None:
            for label, trial, track in results_folder.stored_tracks(given, trials):
                results[trial.protocol][label].append((trial, track))
            continue
        for folder in published_folders(given):
            label = str(folder) if folder.name in {*taken, *results["ope"]} else folder.name
            results["ope"][label] = published_tracks(folder, trials)
    return results


def _refuse_idle(
    entrants: list[Entrant], trials: list[Trial], jobs: list[Job], results: Results
) -> None:
    names = {entrant.name for entrant in entrants} - {job.entrant.name for job in jobs}
    protocols = {t.protocol for t in trials} - {job.trial.protocol for job in jobs} - set(results)
    if names or (entrants and protocols):
        raise SettingError(
            f"nothing would be measured for {min(names or protocols)}: crowd_detector is the only "
            "protocol for botsort, and OpenCV's peers cannot run under it"
        )


def _inputs(arguments: argparse.Namespace, trials: list[Trial]) -> list[Path]:
    """A run's own boxes may be given as --published, since a stored file is never replaced."""
    own = (arguments.output / results_folder.BOXES).resolve()
    published = [folder for folder in arguments.published if own not in folder.resolve().parents]
    footage = {trial.sequence.first_file for trial in trials}
    return [*arguments.datasets, *published, *footage]
