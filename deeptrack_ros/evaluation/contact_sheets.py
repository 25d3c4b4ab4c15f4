"""One picture of a failure: the first frame, then the frames around the failure's start."""

import itertools
from pathlib import Path

import cv2
import numpy as np

from deeptrack_ros.evaluation.failures import failures_of
from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.files import written_whole
from deeptrack_ros.types import Array, Box, frame_size

SECONDS_FROM_START = np.array([-2, -1.2, -0.7, -0.4, -0.15, 0, 0.15, 0.4, 0.7, 1.2, 2])
COLUMNS, TILE_WIDTH, CAPTION_HEIGHT = 4, 400, 20
WHITE, GREY = (255, 255, 255), (160, 160, 160)
COLOURS = {
    Verdict.RIGHT: (60, 230, 60),
    Verdict.WRONG: (50, 50, 255),
    Verdict.UNSCORED: (0, 220, 255),
}


def save_sheets(trial: Trial, track: Track, folder: Path) -> None:
    """A JPEG for each of the trial's failures that has none yet."""
    sheets = {
        path: _shown(trial, start)
        for kind, start in failures_of(trial, track).items()
        if not (path := folder / f"{trial.name}-{kind}.jpg").exists()
    }
    if not sheets:
        return
    wanted = set().union(*sheets.values())
    frames = enumerate(itertools.islice(trial.frames(), max(wanted) + 1))
    tiles = {n: _tile(frame, n, trial, track) for n, frame in frames if n in wanted}
    for path, numbers in sheets.items():
        with written_whole(path) as scratch:
            scratch.write_bytes(cv2.imencode(".jpg", _grid([tiles[n] for n in numbers]))[1].data)


def _shown(trial: Trial, start: int) -> list[int]:
    numbers = np.rint(start + SECONDS_FROM_START * trial.rate).clip(0, len(trial.truth) - 1)
    return sorted({0, *numbers.astype(int).tolist()})


def _tile(frame: Array, number: int, trial: Trial, track: Track) -> Array:
    zoom = TILE_WIDTH / frame.shape[1]
    size = np.ceil(frame_size(frame) * zoom).astype(int).tolist()
    tile = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)[:, :TILE_WIDTH].copy()
    box, visible = track.boxes[number], bool(track.visible[number])
    colour = COLOURS[Verdict(int(trial.judge(box, number)))] if visible else GREY
    for drawn, ink, line in ((box, colour, 1 + visible), (trial.truth[number], WHITE, 1)):
        if np.isfinite(drawn).all():
            cv2.rectangle(tile, [round(value * zoom) for value in Box(*drawn)], ink, line)

    tile = cv2.copyMakeBorder(tile, CAPTION_HEIGHT, 0, 0, 2, cv2.BORDER_CONSTANT)
    labels = trial.labels
    truth = "gone" if labels.gone[number] else f"{labels.visibility[number]:.0%} in sight"
    caption = (
        f"{trial.start + number}  {track.state(number)} {track.scores[number]:.2f}  "
        f"({truth if labels.scored[number] else 'not scored'})"
    )
    cv2.putText(tile, caption, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return tile


def _grid(tiles: list[Array]) -> Array:
    size = tiles[0].shape[1::-1]
    tiles = [cv2.resize(tile, size) for tile in tiles]  # A folder's images can differ in shape.
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    return np.vstack([np.hstack(tiles[n : n + COLUMNS]) for n in range(0, len(tiles), COLUMNS)])
