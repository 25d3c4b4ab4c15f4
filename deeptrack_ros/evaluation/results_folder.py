"""The folder that `deeptrack eval` writes: where it may be, its report, and reading it again."""

import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation import report
from deeptrack_ros.evaluation.annotations import read_text
from deeptrack_ros.evaluation.runner import Job
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.files import written_whole

REPORT, BOXES, FAILURES = "report.json", "boxes", "failures"

logger = logging.getLogger(__name__)


def prepare(folder: Path, inputs: Iterable[Path]) -> None:
    """Make the folder, unless writing to it could change anything but its own results."""
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{folder} holds other files, the input {path}; give another --output")
    if folder.is_dir() and any(folder.iterdir()) and not _holds_results(folder):
        raise InputError(f"{folder} holds other files; give --output a new or empty folder")
    (folder / BOXES).mkdir(parents=True, exist_ok=True)


def _holds_results(folder: Path) -> bool:
    if (folder / REPORT).exists():
        return runs_in(folder) is not None
    return (folder / BOXES).is_dir()  # A run that was stopped has no report yet.


def write_report(
    folder: Path, jobs: list[Job], summaries: dict[str, dict[str, report.Summary]]
) -> None:
    runs = {
        job.path.parents[1].name: {"label": job.entrant.label, **job.entrant.recipe} for job in jobs
    }
    content = {"format": report.FORMAT, "runs": runs, "protocols": summaries}
    with written_whole(folder / REPORT) as scratch:
        scratch.write_text(json.dumps(content, indent=1))


def runs_in(folder: Path) -> dict[str, Any] | None:
    """The runs that the folder's report lists; None if it is not a folder of results."""
    if not ((folder / REPORT).is_file() and (folder / BOXES).is_dir()):
        return None
    try:
        return dict(json.loads(read_text(folder / REPORT))["runs"])
    except (ValueError, KeyError, TypeError):
        return None


def stored_tracks(folder: Path, trials: list[Trial]) -> Iterator[tuple[str, Trial, Track]]:
    """With each one's label. They open whichever version of a tracker made them."""
    runs = runs_in(folder) or {}
    places = [
        (
            f"{folder}: {run['label']}",
            trial,
            folder / BOXES / name / trial.protocol / f"{trial.name}.csv",
        )
        for trial in trials
        for name, run in runs.items()
    ]
    found = [(label, trial, path) for label, trial, path in places if path.is_file()]
    if not found:
        raise InputError(f"{folder} has no boxes for these sequences and protocols")
    if len(found) < len(places):
        logger.warning("%s covers only %d of %d trials", folder, len(found), len(places))
    return ((label, trial, Track.load(path, trial.origin)) for label, trial, path in found)
