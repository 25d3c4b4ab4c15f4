"""Says where in the whole frame to look next for a target that is out of sight."""

import itertools
import math

import cv2
import numpy as np

from deeptrack_ros.boxes import blend
from deeptrack_ros.features.crop import crop
from deeptrack_ros.parts.colour import ColourModel, colour_bins
from deeptrack_ros.types import Array, Box, frame_size

# The frame is shrunk until the target is this wide, and further if it would have more pixels.
TARGET_SIDE = 10
MOST_PIXELS = 240 * 135
SIZES = (1.0, 1.4, 1.0, 0.7)
SIZE_RATE = 0.2
THUMBNAIL_WEIGHT = 0.5
# Colour counts less where it goes on all around the box.
SURROUND_WEIGHT = 0.7
NEARNESS_WEIGHT = 0.3
# What counts as near the last sighting, in target sizes, and how much that grows in a second.
NEAR, NEAR_GROWTH = 3.0, 6.0
# A place that was tried loses this much, and regains it slowly, so that every place gets a turn.
TRIED_PENALTY = 0.5
TRIED_FADE = 0.95
TRIED_GRID = 48
THUMBNAIL_SIDE = 32


class Search:
    """Ranks places by cheap evidence: the target's colours, and a thumbnail of it."""

    def __init__(self, colour: ColourModel, frame: Array, box: Box) -> None:
        self._colour = colour
        self._tried = np.zeros((TRIED_GRID, TRIED_GRID), np.float32)
        self._sizes = itertools.cycle(SIZES)
        self.remember(frame, box)
        self.last_seen = box

    def remember(self, frame: Array, box: Box) -> None:
        thumbnail = crop(frame, box, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
        self._thumbnail = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)

    def seen(self, box: Box, clearly: bool) -> None:
        """The search spreads from where the target was last seen, at its last clear size.

        Just before a target is hidden, its box fits only the part that still shows.
        """
        self.last_seen = blend(self.last_seen, box, 1.0, SIZE_RATE if clearly else 0.0)

    def distance_to(self, box: Box) -> float:
        """From the last sighting, in target sizes."""
        last = self.last_seen
        return math.dist(box.centre, last.centre) / math.sqrt(last.w * last.h)

    def propose(self, frame: Array, watched: list[Box], hidden_for: float) -> Box:
        """The best place yet to be tried. What is `watched` is known already, and left out."""
        whole, last = frame_size(frame), self.last_seen
        size = last.size * next(self._sizes)
        self._tried *= TRIED_FADE
        promise = self._promise(frame, size)
        grid = frame_size(promise)
        columns, rows = (
            ((np.arange(n, dtype=np.float32) + 0.5) * side / n - centre) ** 2
            for n, side, centre in zip(
                grid.tolist(), whole.tolist(), last.centre.tolist(), strict=True
            )
        )
        reach = math.sqrt(size.prod()) * (NEAR + NEAR_GROWTH * hidden_for)
        promise += NEARNESS_WEIGHT / (1 + (rows[:, None] + columns) / reach**2)
        penalties = self._tried.copy()
        for box in watched:
            penalties[_cells(box.centre / whole, 0.8 * box.size / whole)] += 2 * TRIED_PENALTY
        promise -= cv2.resize(penalties, promise.shape[::-1], interpolation=cv2.INTER_NEAREST)
        place = (np.array(cv2.minMaxLoc(promise)[3]) + 0.5) / grid
        self._tried[_cells(place, size / whole)] += TRIED_PENALTY
        return Box.around(place * whole, size)

    def _promise(self, frame: Array, size: Array) -> Array:
        whole = frame_size(frame)
        zoom = min(TARGET_SIDE / math.sqrt(size.prod()), math.sqrt(MOST_PIXELS / whole.prod()))
        small = crop(frame, Box(0, 0, *whole), *np.ceil(whole * zoom).astype(int).tolist())
        half_width, half_height = np.maximum(size * zoom // 2, 1).astype(int).tolist()
        shape = 2 * half_width + 1, 2 * half_height + 1

        likelihood = self._colour.likelihood(colour_bins(small))
        around = cv2.blur(likelihood, (2 * shape[0] + 1, 2 * shape[1] + 1))
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        padding = half_height, half_height, half_width, half_width
        resemblance = cv2.matchTemplate(
            cv2.copyMakeBorder(grey, *padding, cv2.BORDER_REPLICATE),
            cv2.resize(self._thumbnail, shape, interpolation=cv2.INTER_AREA),
            cv2.TM_CCOEFF_NORMED,
        )
        return (
            THUMBNAIL_WEIGHT * resemblance + cv2.blur(likelihood, shape) - SURROUND_WEIGHT * around
        )


def _cells(centre: Array, reach: Array) -> tuple[slice, slice]:
    """The cells of the tried grid within `reach` of `centre`; both are shares of the frame."""
    corners = (np.array([centre - reach, centre + reach]) * TRIED_GRID).clip(0, TRIED_GRID)
    (left, top), (right, bottom) = corners.astype(int)
    return slice(top, bottom + 1), slice(left, right + 1)
