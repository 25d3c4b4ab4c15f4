"""What a tracker said on each frame of a trial, and the file that keeps it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import read_text
from deeptrack_ros.files import written_whole
from deeptrack_ros.types import Array, Estimate, State

FORMAT = 2
COLUMNS = "x,y,w,h,score,visible,var_x,cov_xy,var_y,cpu_ms,lost"


def row_of(estimate: Estimate, cpu_seconds: float) -> list[float]:
    (xx, xy), (_, yy) = estimate.covariance
    cpu_ms, lost = cpu_seconds * 1000, estimate.state is State.LOST
    return [*estimate.box, estimate.score, estimate.visible, xx, xy, yy, cpu_ms, lost]


@dataclass(frozen=True, eq=False)
class Track:
    rows: Array
    """`COLUMNS` for each frame; NaN where a tracker does not say."""

    @classmethod
    def of_boxes(cls, boxes: Array) -> "Track":
        rows = np.full((len(boxes), len(COLUMNS.split(","))), np.nan)
        rows[:, :4], rows[:, 5] = boxes, ~np.isnan(boxes[:, 0])
        return cls(rows)

    @property
    def boxes(self) -> Array:
        return self.rows[:, :4]

    @property
    def scores(self) -> Array:
        return self.rows[:, 4]

    @property
    def visible(self) -> Array:
        return self.rows[:, 5] == 1

    @property
    def covariances(self) -> Array:
        return self.rows[:, [6, 7, 7, 8]].reshape(-1, 2, 2)

    @property
    def cpu_ms(self) -> Array:
        return self.rows[:, 9]

    def state(self, number: int) -> State:
        if self.visible[number]:
            return State.TRACKING
        return State.OCCLUDED if self.rows[number, 10] == 0 else State.LOST

    def save(self, path: Path, origin: dict[str, Any]) -> None:
        header = f"# {json.dumps({'format': FORMAT, **origin})}\n{COLUMNS}"
        with written_whole(path) as scratch:
            np.savetxt(scratch, self.rows, "%.7g", ",", header=header, comments="")

    @classmethod
    def load(cls, path: Path, origin: dict[str, Any]) -> "Track":
        """The track at `path`, which must have been saved with all that `origin` holds."""
        try:
            first, _, *lines = read_text(path).splitlines()
            stored, rows = json.loads(first[1:]), np.loadtxt(lines, delimiter=",", ndmin=2)
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}); delete it to run it again") from None
        if not isinstance(stored, dict) or stored.get("format") not in (1, FORMAT):
            raise InputError(f"{path} is not in a format that this version reads")
        if not origin.items() <= stored.items() or len(rows) != origin["frames"]:
            raise InputError(f"{path} is from other footage or labels; use another results folder")
        if stored["format"] == 1:  # It had no column for `lost`.
            rows = np.c_[rows, np.full(len(rows), np.nan)]
        return cls(rows)
