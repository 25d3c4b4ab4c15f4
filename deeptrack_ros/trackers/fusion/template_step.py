"""Follows a target whose look has not changed, for a small part of a keyframe's cost."""

from typing import NamedTuple

import cv2
import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.filters.peaks import parabola_top
from deeptrack_ros.types import Array, Box

# In pixels of the resampled image: the target's side, and how far around it is searched.
SIDE, REACH = 24, 12


class Alignment(NamedTuple):
    box: Box
    match: float
    """The correlation there; 0 if the target is out of reach."""


class TemplateStep:
    """Normalised cross-correlation with the target as it was when its box was last measured."""

    def __init__(self, image: Array, box: Box) -> None:
        self._template = _grey(image, box, SIDE)

    def align(self, image: Array, expected: Box) -> Alignment:
        pixel, side = expected.size / SIDE, SIDE + 2 * REACH
        window = _grey(image, Box.around(expected.centre, pixel * side), side)
        fits = cv2.matchTemplate(window, self._template, cv2.TM_CCOEFF_NORMED)
        _, match, _, (x, y) = cv2.minMaxLoc(fits)
        if not (0 < x < 2 * REACH and 0 < y < 2 * REACH):
            return Alignment(expected, 0.0)
        before, after = np.array([fits[y, x - 1 : x + 2 : 2], fits[y - 1 : y + 2 : 2, x]]).T
        cell = np.array([x, y]) + parabola_top(before, match, after)
        return Alignment(expected.moved((cell - REACH) * pixel), match)


def _grey(image: Array, region: Box, side: int) -> Array:
    return cv2.cvtColor(crop(image, region, side, side), cv2.COLOR_BGR2GRAY)
