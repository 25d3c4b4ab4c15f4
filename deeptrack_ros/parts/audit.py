"""Notices that the box has shrunk onto a part of the target, as after a slow emergence.

Whatever is learned since then confirms the part, so only the first view can tell.
"""

import math

import numpy as np

from deeptrack_ros.boxes import overlap, shared_area
from deeptrack_ros.parts.box_refiner import BoxRefiner
from deeptrack_ros.types import Array, Box

EVERY = 40
# The change of aspect since the first frame that is worth a look.
SUSPICIOUS = 1.5
# A better box holds this share of the present one, overlaps it less than this, and is more
# surely the target by these log-odds.
HOLDS, DIFFERENT, MARGIN = 0.7, 0.65, 2.0


class Audit:
    def __init__(self, refiner: BoxRefiner, first: Box) -> None:
        self._refiner, self._aspect, self._wait = refiner, first.w / first.h, EVERY

    def better_box(self, frame: Array, box: Box) -> Box | None:
        """Call on each frame in which the target is surely at `box`."""
        self._wait -= 1
        if self._wait > 0 or abs(math.log(box.w / box.h / self._aspect)) < math.log(SUSPICIOUS):
            return None
        self._wait = EVERY
        height = max(box.h, box.w / self._aspect)
        whole = Box.around(box.centre, np.array([self._aspect, 1]) * height)
        for _ in range(2):
            opinion = self._refiner.examine(frame, whole, first_view_only=True)
            whole = opinion.box
            pair = np.array(whole), np.array(box)
            if overlap(*pair) > DIFFERENT or shared_area(*pair) < HOLDS * box.w * box.h:
                return None
        present = self._refiner.examine(frame, box, first_view_only=True).presence
        return whole if opinion.presence > max(present, 0) + MARGIN else None
