"""A target's place in 3D, from the depths inside its box."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.lens import SHAPE_TOLERANCE, Lens
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.types import Array, Box, Estimate, frame_size

# Depth is read on a grid over so many boxes: inside the box, and in a ring around it.
REACH, GRID = 1.4, 35
# One object's depths lie within this log ratio of each other's middle.
BAND = 0.08
# Of the box, that a surface must fill. Holes are allowed for, down to a depth image this sparse.
LEAST_SHARE, SPARSEST = 0.12, 0.2
# A surface must be this much denser in the box than around it. A background is not.
RING_FLOOR, LEAST_CONTRAST = 0.1, 0.6
# A surface that fills this much of the ring is a background, unless the target is flat on it.
BACKGROUND = 0.4
# Of the box, that a thin target must fill; and how many times denser it is there than around.
THIN_SHARE, THIN_CONTRAST = 0.02, 6
# The fewest cells that a mask must cover to be of use.
FEWEST_MASKED = 4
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
    valid: tuple[float, float] = (0, math.inf)
    """In metres. Anything else is no reading."""

    def as_set(self, settings: GeometrySettings, image_size: Array) -> Depths:
        """With the user's scale and range. Raises InputError if it is not of the image's shape."""
        size = frame_size(self.values)
        zoom = size / image_size
        if abs(zoom[0] / zoom[1] - 1) > SHAPE_TOLERANCE:
            raise InputError(
                "depth is {:g}x{:g}, so it is not registered to the {:g}x{:g} image; "
                "use the driver's aligned depth".format(*size, *image_size)
            )
        valid = settings.min_depth, settings.max_depth
        return Depths(self.values, settings.depth_scale or self.metres, valid)


class Mask(NamedTuple):
    """How surely each part of `region` is the target, from 0 to 1."""

    values: Array
    region: Box


class Position(NamedTuple):
    """In metres in the optical frame."""

    point: Array
    """On the target's visible surface, along the ray through its box's centre."""
    size: Array
    covariance: Array


class Rangefinder:
    """For one target. Background and occluders both go on outside the box; the target does not."""

    def __init__(self) -> None:
        self._last_log, self._last_time = 0.0, -math.inf

    def locate(
        self,
        estimate: Estimate,
        image_size: Array,
        depths: Depths,
        lens: Lens,
        time: float,
        mask: Mask | None = None,
    ) -> Position:
        """`time` is on the session's clock. An InputError says why there is no range."""
        box = estimate.box
        points = box.centre + _OFFSETS * box.size
        weights = _weights(points, mask)
        logs = _log_depths(points / image_size, depths, weights > 0)
        surface = self._surface(logs, weights, time)
        self._last_log, self._last_time = float(np.median(surface)), time
        depth = math.exp(self._last_log)
        sides = np.array([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
        ray, right, left, bottom, top = lens.rays(box.centre + sides * box.size, image_size)
        spans = depth * np.stack([right - left, bottom - top], 1)
        slopes, spread = spans / box.size, depth * max(surface.std(), SENSOR_ERROR)
        covariance = slopes @ estimate.covariance @ slopes.T + np.outer(ray, ray) * spread**2
        width, height = np.linalg.norm(spans, axis=0)
        return Position(depth * ray, np.array([width, height, min(width, height)]), covariance)

    def _surface(self, logs: Array, weights: Array, time: float) -> Array:
        """The log depths of the target's own cells."""
        is_target, measured = weights > 0, np.isfinite(logs)
        remembered = time - self._last_time < MEMORY
        allowed = np.abs(logs - self._last_log) < LARGEST_JUMP if remembered else measured
        levels = np.unique(np.round(logs[is_target & allowed] / (BAND / 2))) * (BAND / 2)
        if not levels.size:
            raise InputError("its depth has jumped")
        density = max(measured.mean(), SPARSEST)

        def fill(cells: Array) -> tuple[Array, Array]:
            """The share of the box, and of the ring."""
            in_box, in_ring = cells @ weights / weights.sum(), cells[..., ~_INSIDE].mean(-1)
            return in_box / density, in_ring / density

        near = np.abs(logs - levels[:, None]) < BAND
        shares, around = fill(near)
        contrasts = (shares >= LEAST_SHARE) * shares / (around + RING_FLOOR)
        best = contrasts.argmax()
        if contrasts[best] < LEAST_CONTRAST:
            best = shares.argmax()
            if not (remembered and _is_thin_target(shares[best], around[best])):
                raise InputError("no surface in its box stands out from what is around it")
        cells = near[best]
        if around[best] > BACKGROUND:
            before_it = allowed & (logs < np.median(logs[cells & is_target]) - BAND)
            if _is_thin_target(*(filled := fill(before_it))):
                cells = before_it
            elif filled[0] >= THIN_SHARE or _has_a_hole(measured, is_target):
                raise InputError("it cannot be told from its background")
        middle = np.sort(found := logs[cells & is_target])[found.size // 2]
        return logs[is_target & (np.abs(logs - middle) < BAND)]


def _is_thin_target(share: Array, around: Array) -> bool:
    """Something thin that goes on outside the box may as well be a pole before the target."""
    return bool(share >= max(THIN_SHARE, THIN_CONTRAST * around))


def _has_a_hole(measured: Array, is_target: Array) -> bool:
    """Whether more readings are missing in the box than chance explains, as for a glass target."""
    inside, ring = ~measured[is_target], ~measured[~_INSIDE]
    chance = ring.std() * math.sqrt(1 / inside.size + 1 / ring.size)
    return bool(inside.mean() - ring.mean() > THIN_SHARE + 3 * chance)


def _weights(points: Array, mask: Mask | None) -> Array:
    """Each cell's say: none outside the box, and none off the mask."""
    if mask is None:
        return _WEIGHTS
    shares = (points - mask.region[:2]) / mask.region.size
    covered = _INSIDE & ((shares >= 0) & (shares < 1)).all(1)
    sure = _sample(mask.values, shares) * covered
    weights = np.where(sure >= 0.5, sure, 0)
    return weights if np.count_nonzero(weights) >= FEWEST_MASKED else _WEIGHTS


def _log_depths(shares: Array, depths: Depths, is_target: Array) -> Array:
    """NaN where there is no reading. Raises InputError if the target has too few."""
    metres = _sample(depths.values, shares) * depths.metres
    low, high = depths.valid
    measured = np.isfinite(metres) & (metres > 0)
    valid = measured & (metres >= low) & (metres <= high)
    if not measured[is_target].any():
        raise InputError("the depth image has no readings there")
    if not valid[is_target].any():
        raise InputError(
            f"its depth reads {np.median(metres[measured & is_target]):.4g} m, outside min_depth "
            f"to max_depth, {low:g} to {high:g} m; if the unit is wrong, set depth_scale"
        )
    return np.log(np.where(valid, metres, np.nan))


def _sample(image: Array, shares: Array) -> Array:
    """At shares of its width and height. The border is repeated, as what it shows goes on."""
    size = frame_size(image)
    columns, rows = np.clip(shares * size, 0, size - 1).astype(int).T
    return image[rows, columns].astype(float)
