"""What is true on each frame of a trial, and whether a box agrees with it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.types import Array

# In IoU: the least that is on the target, and the least that is not plainly off it.
ON_TARGET, NEAR_TARGET = 0.3, 0.1
IN_SIGHT = 0.5


class Verdict(IntEnum):
    UNSCORED = -1
    """The frame is not scored, or the box is neither plainly right nor plainly wrong."""
    WRONG = 0
    RIGHT = 1


class Labels(NamedTuple):
    truth: Array
    """x, y, w, h for each frame; NaN where the target is gone, or was not labelled."""
    visibility: Array
    """The share of the target that shows; 0 where it has no box."""
    scored: Array

    @classmethod
    def of(cls, truth: Array, visibility: Array | float = 1.0) -> "Labels":
        """All frames are scored but the first, whose box the tracker is given."""
        shown = np.where(np.isnan(truth[:, 0]), 0.0, visibility)
        return cls(truth, shown, np.arange(len(truth)) > 0)

    @property
    def in_sight(self) -> Array:
        return self.scored & (self.visibility >= IN_SIGHT)

    @property
    def gone(self) -> Array:
        return self.scored & np.isnan(self.truth[:, 0])

    def judge(self, boxes: Array, frames: int | slice | Array = slice(None)) -> Array:
        overlaps = overlap(np.asarray(boxes, float), self.truth[frames])
        in_sight = self.in_sight[frames]
        right = in_sight & (overlaps >= ON_TARGET)
        wrong = self.scored[frames] & np.where(in_sight, overlaps < NEAR_TARGET, overlaps == 0)
        return np.select([right, wrong], [Verdict.RIGHT, Verdict.WRONG], Verdict.UNSCORED)
