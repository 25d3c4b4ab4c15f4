"""A target's place in 3D, from the depths inside its box."""

import math
from typing import NamedTuple

import numpy as np

from deeptrack_ros.geometry.lens import Lens
from deeptrack_ros.types import Array, Box, Estimate, frame_size

# Depth is read on a grid over so many boxes: inside the box, and in a ring around it.
REACH, GRID = 1.4, 35
# One object's depths lie within this log ratio of each other's middle.
BAND = 0.08
# Of the box, that a surface must fill. Holes are allowed for, down to a depth image this sparse.
LEAST_SHARE, SPARSEST = 0.12, 0.2
# A surface must be this much denser in the box than around it. A background is not.
RING_FLOOR, LEAST_CONTRAST = 0.1, 0.6
# For so many seconds, a surface counts only within this log ratio of the last range.
MEMORY, LARGEST_JUMP = 0.5, 0.25
# The least error that is claimed, as a share of the range.
SENSOR_ERROR = 0.005

_steps = ((np.arange(GRID) + 0.5) / GRID - 0.5) * REACH
_OFFSETS = np.stack(np.meshgrid(_steps, _steps), -1).reshape(-1, 2)
_INSIDE = (np.abs(_OFFSETS) < 0.5).all(1)
_WEIGHTS = np.where(_INSIDE, np.exp(-np.square(_OFFSETS).sum(1) / 0.25), 0)


class Depths(NamedTuple):
    """A depth image as it came, aligned with the colour image but of any resolution."""

    values: Array
    metres: float
    """In one unit of `values`."""


class Position(NamedTuple):
    """In metres in the optical frame."""

    point: Array
    """On the target's visible surface, along the ray through its box's centre."""
    size: Array
    covariance: Array


class Rangefinder:
    """For one target. Background and occluders both go on outside the box; the target does not."""

    def __init__(self) -> None:
        self._last_log, self._last_stamp = 0.0, -math.inf

    def locate(
        self, estimate: Estimate, image_size: Array, depths: Depths, lens: Lens, stamp: float
    ) -> Position | None:
        box = estimate.box
        surface = self._surface(_log_depths(box, image_size, depths), stamp)
        if surface is None:
            return None
        self._last_log, self._last_stamp = float(np.median(surface)), stamp
        depth = math.exp(self._last_log)
        sides = np.array([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
        ray, right, left, bottom, top = lens.rays(box.centre + sides * box.size, image_size)
        spans = depth * np.stack([right - left, bottom - top], 1)
        slopes, spread = spans / box.size, depth * max(surface.std(), SENSOR_ERROR)
        covariance = slopes @ estimate.covariance @ slopes.T + np.outer(ray, ray) * spread**2
        width, height = np.linalg.norm(spans, axis=0)
        return Position(depth * ray, np.array([width, height, min(width, height)]), covariance)

    def _surface(self, logs: Array, stamp: float) -> Array | None:
        """The log depths of the target's own cells."""
        inside = logs[_INSIDE & np.isfinite(logs)]
        levels = np.unique(np.round(inside / (BAND / 2))) * (BAND / 2)
        if 0 <= stamp - self._last_stamp < MEMORY:
            levels = levels[np.abs(levels - self._last_log) < LARGEST_JUMP]
        if not levels.size:
            return None
        near = np.abs(logs - levels[:, None]) < BAND
        density = max(np.isfinite(logs).mean(), SPARSEST)
        shares = near @ _WEIGHTS / _WEIGHTS.sum() / density
        around = near[:, ~_INSIDE].mean(1) / density
        contrasts = (shares >= LEAST_SHARE) * shares / (around + RING_FLOOR)
        if contrasts.max() < LEAST_CONTRAST:
            return None
        middle = np.median(logs[near[contrasts.argmax()] & _INSIDE])
        return inside[np.abs(inside - middle) < BAND]


def _log_depths(box: Box, image_size: Array, depths: Depths) -> Array:
    """NaN where there is no reading. The image's border is repeated, as what it shows goes on."""
    size = frame_size(depths.values)
    cells = (box.centre + _OFFSETS * box.size) * size / image_size
    columns, rows = np.clip(cells, 0, size - 1).astype(int).T
    metres = depths.values[rows, columns].astype(float) * depths.metres
    return np.log(np.where(np.isfinite(metres) & (metres > 0), metres, np.nan))
