"""Boxes that another program wrote: a folder with <sequence>.txt or <sequence>.csv."""

import logging
from pathlib import Path

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import read_boxes
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial

logger = logging.getLogger(__name__)


def published_folders(folder: Path) -> list[Path]:
    """The subfolders that hold files of boxes, one for each tracker; or else `folder` itself."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    subfolders = sorted(filter(Path.is_dir, folder.iterdir()))
    return list(filter(_files_by_name, subfolders)) or [folder.resolve()]


def published_tracks(folder: Path, trials: list[Trial]) -> list[tuple[Trial, Track]]:
    files, tracks = _files_by_name(folder), []
    one_pass = [trial for trial in trials if trial.protocol == "ope"]
    if not one_pass:
        raise InputError("published boxes can be scored only under --protocol ope")
    for trial in one_pass:
        if file := files.get(_comparable(trial.sequence.name)):
            boxes, frames = read_boxes(file), len(trial.sequence.truth)
            if len(boxes) != frames:
                raise InputError(f"{file} has {len(boxes)} rows for {frames} frames")
            tracks.append((trial, Track.of_boxes(boxes[trial.start : trial.stop])))
    if not tracks:
        raise InputError(
            f"{folder} has no file named for a sequence, such as {one_pass[0].name}.txt"
        )
    if len(tracks) < len(one_pass):
        logger.warning("%s covers only %d of %d sequences", folder, len(tracks), len(one_pass))
    return tracks


def _files_by_name(folder: Path) -> dict[str, Path]:
    files = (file for file in folder.iterdir() if file.suffix.lower() in (".txt", ".csv"))
    return {_comparable(file.stem): file for file in files}


def _comparable(name: str) -> str:
    """Toolkits write Jogging.1 as Jogging-1 and as jogging_1."""
    return name.lower().replace("-", "_").replace(".", "_")
