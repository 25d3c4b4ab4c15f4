"""The objects that a frame's responses show: the target, perhaps, and things like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import containment
from deeptrack_ros.trackers.fusion.networks import Networks, Response
from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.fusion.windows import Frame
from deeptrack_ros.types import Array

READINGS = ("target", "object", "visibility", "fit")
"""Two logits; the share of the object that is in sight; and the IoU that its box should have."""


class Candidates(NamedTuple):
    boxes: Array
    readings: Array
    descriptors: Array
    sources: Array
    """The index of the response that shows each."""

    @property
    def strengths(self) -> Array:
        """The higher of each one's two responses."""
        return 1 / (1 + np.exp(-self.readings[:, :2].max(1)))


def find_candidates(
    frame: Frame, responses: Sequence[Response], networks: Networks, tuning: Tuning
) -> Candidates:
    """There is always at least one: the best place in the first response."""
    rows = np.concatenate([_peaks(r, source, tuning) for source, r in enumerate(responses)])
    if len(rows) > 1:
        rows = rows[np.argsort(-rows[:, -1], kind="stable")]
        repeats = np.triu(containment(rows[:, None, :4], rows[:, :4]) > tuning.same_object, 1)
        rows = rows[~repeats.any(0)][: tuning.most_candidates]
    boxes = rows[:, :4]
    return Candidates(boxes, rows[:, 4:8], networks.describe(frame, boxes), rows[:, 8].astype(int))


def _peaks(response: Response, source: int, tuning: Tuning) -> Array:
    """A row for each peak: its box, its readings, `source` and its strength."""
    target, objects = response.peaks
    chosen = (target > tuning.target_peak) | (objects > tuning.object_peak)
    chosen[target.argmax()] |= source == 0
    cells = np.flatnonzero(chosen)
    x, y, w, h = response.region
    rows = np.empty((len(cells), 10))
    rows[:, :8] = response.cells[cells] * (w, h, w, h, 1, 1, 1, 1) + (x, y, 0, 0, 0, 0, 0, 0)
    rows[:, 8], rows[:, 9] = source, target[cells] + tuning.target_peak * objects[cells]
    return rows


def likeness(first: Array, second: Array) -> Array:
    """2 x N x M: the cosines of N and M pairs of descriptors."""
    return first.transpose(1, 0, 2) @ second.transpose(1, 2, 0)
