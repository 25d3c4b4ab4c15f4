"""Footage in which everyone is labelled, and the part of it that tests following each person."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.types import Array

# A person is chosen when this visible, and this tall as a share of the image.
START_VISIBILITY, START_HEIGHT = 0.8, 1 / 12
FEWEST_LABELS, FRAMES_AFTER = 50, 100
# Labels often end while part of the person still shows.
GRACE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Crowd:
    """Each array but `size` has a row for each label."""

    size: Array
    """The images' width and height."""
    frames: Array
    """From 0."""
    ids: Array
    boxes: Array
    """They can reach beyond the image."""
    visibility: Array
    considered: Array
    """False for a label that the data set says not to score."""

    def clipped(self, rows: Array) -> Array:
        """Those labels' boxes within the image; NaN where nothing is left."""
        corners, sizes = self.boxes[rows, :2], self.boxes[rows, 2:]
        low, high = np.clip([corners, corners + sizes], 0, self.size)
        return np.where((high > low).all(1, keepdims=True), np.c_[low, high - low], np.nan)


def people_to_follow(crowd: Crowd, length: int, rate: float) -> Iterator[tuple[int, int, Labels]]:
    """For each person who can be followed: their id, the first frame, and labels from there on."""
    corners, sizes = crowd.boxes[:, :2], crowd.boxes[:, 2:]
    inside = ((corners >= 0) & (corners + sizes <= crowd.size)).all(1)
    clear = (crowd.visibility >= START_VISIBILITY) & (sizes[:, 1] >= START_HEIGHT * crowd.size[1])
    can_start = crowd.considered & inside & clear
    for person in np.unique(crowd.ids[can_start]).tolist():
        own = crowd.ids == person
        start = int(crowd.frames[own & can_start].min())
        rows = np.flatnonzero(own & (crowd.frames >= start))
        if crowd.considered[rows].sum() > FEWEST_LABELS:
            stop = min(length, crowd.frames[rows].max() + 1 + FRAMES_AFTER)
            yield person, start, _labels(crowd, rows, range(start, stop), rate)


def _labels(crowd: Crowd, rows: Array, span: range, rate: float) -> Labels:
    numbers, places = np.arange(len(span)), crowd.frames[rows] - span.start
    truth, visibility = np.full((len(span), 4), np.nan), np.zeros(len(span))
    truth[places], visibility[places] = crowd.clipped(rows), crowd.visibility[rows]
    labels = Labels.of(truth, visibility)
    since_label = numbers - np.maximum.accumulate(np.where(np.isnan(truth[:, 0]), 0, numbers))
    labels.scored[(since_label > 0) & (since_label <= GRACE_SECONDS * rate)] = False
    labels.scored[places[~crowd.considered[rows]]] = False
    return labels
