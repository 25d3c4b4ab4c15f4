"""One target: its name, its tracker, and where it has lately been."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.targets.history import Shot
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Box, Detection, Estimate, Internals

# The IoU at which a detection is of the target.
AGREED = 0.6


class Report(NamedTuple):
    """A target as of one frame."""

    id: str
    class_id: str
    estimate: Estimate
    internals: Internals


class Target:
    def __init__(self, id: str, class_id: str, tracker: Tracker, shot: Shot, box: Box) -> None:
        self.id, self.class_id, self.tracker = id, class_id, tracker
        self._past = deque([(shot.number, tracker.init(shot.picture.decode(), box, shot.time))])
        self._time = shot.time
        # A user's name for the class need not be the detector's.
        self._detected_as: str | None = class_id or None

    @property
    def estimate(self) -> Estimate:
        return self._past[-1][1]

    @property
    def report(self) -> Report:
        return Report(self.id, self.class_id, self.estimate, self.tracker.internals)

    def update(self, shot: Shot, frame: Array, oldest_number: int) -> None:
        self._past.append((shot.number, self.tracker.update(frame, shot.time)))
        self._time = shot.time
        while self._past[0][0] < oldest_number:
            self._past.popleft()

    def heed(self, shot: Shot, detections: Sequence[Detection]) -> None:
        """A target with no class takes that of a detection that agrees with it."""
        then = next((e for number, e in reversed(self._past) if number <= shot.number), None)
        if then is None or not detections:  # It was chosen on a later frame.
            return
        overlaps = overlap(np.array([d.box for d in detections]), np.array(then.box))
        if then.visible and overlaps.max() >= AGREED:
            self._detected_as = detections[int(overlaps.argmax())].class_id
            self.class_id = self.class_id or self._detected_as
        if boxes := [d.box for d in detections if d.class_id == self._detected_as]:
            self.tracker.suggest(shot.picture.decode(), boxes, self._time - shot.time)
