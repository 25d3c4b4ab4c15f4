"""Chooses the next window away from the target: to find it again, or to meet its distractors."""

import itertools
import math

import cv2
import numpy as np

from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.fusion.windows import PORTRAIT_SIZE, Frame, window
from deeptrack_ros.types import Array, Box, frame_size

# The frame is shrunk until the target is this wide, and further if it would have more pixels.
TARGET_SIDE, MOST_PIXELS = 8, 200 * 120
VISIT_GRID, VISIT_COST = 64, 0.5


class Search:
    """Ranks places by the target's colours and a thumbnail of it. A visited place waits."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._visits = np.zeros((VISIT_GRID, VISIT_GRID), np.float32)
        self._on_lead = False
        self._zooms = itertools.cycle(
            tuning.search_zoom**power for power in (0, 1, 0, -1, 0, 2, 0, -2)
        )

    def remember(self, frame: Frame, box: Box) -> None:
        self._portrait, self._size = frame.cut(box, *PORTRAIT_SIZE), box.size
        self._place = box.centre / frame.size

    def propose(self, frame: Frame, watched: Box, seconds: float, lead: Box | None) -> Box:
        """`watched` has a window of its own. A `lead` gets every other turn."""
        self._on_lead = lead is not None and not self._on_lead
        if lead and self._on_lead:
            return lead
        size = self._size * next(self._zooms)
        self._visits *= math.exp(-seconds / self._tuning.revisit_time)
        penalties = self._visits.copy()
        penalties[_cells(watched, frame.size)] += 2 * VISIT_COST
        promise = self._promise(frame, size)
        penalties -= self._nearness(frame.size)
        promise -= cv2.resize(penalties, promise.shape[::-1], interpolation=cv2.INTER_NEAREST)
        place = (np.array(cv2.minMaxLoc(promise)[3]) + 0.5) / frame_size(promise) * frame.size
        proposal = Box.around(place, size)
        self._visits[_cells(proposal, frame.size)] += VISIT_COST
        return proposal

    def _nearness(self, whole: Array) -> Array:
        """Half a visit's worth, where in the image the target was last seen clearly."""
        steps = (np.arange(VISIT_GRID)[:, None] + 0.5) / VISIT_GRID
        reach = self._tuning.search_reach * math.sqrt(self._size.prod())
        across, down = np.square((steps - self._place) * whole / reach).T
        return VISIT_COST / 2 / (1 + down[:, None] + across)

    def _promise(self, frame: Frame, size: Array) -> Array:
        zoom = min(TARGET_SIDE / math.sqrt(size.prod()), math.sqrt(MOST_PIXELS / frame.size.prod()))
        small = frame.cut(Box(0, 0, *frame.size), *np.ceil(frame.size * zoom).astype(int).tolist())
        across, down = np.maximum(size * zoom // 2, 1).astype(int).tolist()
        shape = 2 * across + 1, 2 * down + 1

        # Back-projection: a colour counts as far as it is the target's and not the scene's.
        bins = _colour_bins(small)
        own, scene = (_histogram(b) for b in (_colour_bins(self._portrait), bins))
        colours = (own / (own + scene + 1e-4)).astype(np.float32).take(bins)
        grey, thumbnail = (
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (small, self._portrait)
        )
        resemblance = cv2.matchTemplate(
            cv2.copyMakeBorder(grey, down, down, across, across, cv2.BORDER_REPLICATE),
            cv2.resize(thumbnail, shape, interpolation=cv2.INTER_AREA),
            cv2.TM_CCOEFF_NORMED,
        )
        surround = cv2.blur(colours, (2 * shape[0] + 1, 2 * shape[1] + 1))
        return cv2.blur(colours, shape) + (resemblance - surround) / 2


def _colour_bins(image: Array) -> Array:
    blue, green, red = (plane.astype(np.uint16) for plane in cv2.split(image >> 4))
    return blue << 8 | green << 4 | red


def _histogram(bins: Array) -> Array:
    return np.bincount(bins.ravel(), minlength=1 << 12) / bins.size


def _cells(box: Box, whole: Array) -> tuple[slice, slice]:
    """Those of the visit grid in which a window around `box` shows a target well."""
    region = window(box)
    corners = np.array([region[:2], region.size + region[:2]]) / whole * VISIT_GRID
    (left, top), (right, bottom) = corners.clip(0, VISIT_GRID).astype(int)
    return slice(top, bottom + 1), slice(left, right + 1)
