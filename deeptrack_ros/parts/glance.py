"""Follows a target whose look has not changed, for a small part of the networks' cost."""

import cv2
import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.parts.response import parabola_top
from deeptrack_ros.types import Array, Box

# In pixels of the resampled image: the target's side, and how far around it is searched.
SIDE, REACH = 24, 14


class Glance:
    """Normalised cross-correlation with the target as it was on one frame."""

    def __init__(self, frame: Array, box: Box, least_likeness: float) -> None:
        self._template, self._least_likeness = _grey(frame, box, SIDE), least_likeness

    def find(self, frame: Array, expected: Box) -> Array | None:
        """The target's offset from `expected`; None if it is out of reach, or has changed."""
        pixel, side = expected.size / SIDE, SIDE + 2 * REACH
        window = _grey(frame, Box.around(expected.centre, pixel * side), side)
        fits = cv2.matchTemplate(window, self._template, cv2.TM_CCOEFF_NORMED)
        _, likeness, _, (x, y) = cv2.minMaxLoc(fits)
        if not (likeness >= self._least_likeness and 0 < x < 2 * REACH and 0 < y < 2 * REACH):
            return None
        before, after = np.array([fits[y, x - 1 : x + 2 : 2], fits[y - 1 : y + 2 : 2, x]]).T
        cell = np.array([x, y]) + parabola_top(before, likeness, after)
        return (cell - REACH) * pixel


def _grey(frame: Array, region: Box, side: int) -> Array:
    return cv2.cvtColor(crop(frame, region, side, side), cv2.COLOR_BGR2GRAY)
