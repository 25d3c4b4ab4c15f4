"""One target: its name, its tracker, and where it has lately been."""

from collections import deque
from typing import NamedTuple

import numpy as np

from deeptrack_ros.targets.history import Shot
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Box, Estimate, Internals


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
        self.heading: Array = np.zeros(2)
        """Its velocity before it last met another target."""
        self.apart_from: set[str] = set()
        """The targets that it has been seen clear of, and so cannot be."""

    @property
    def estimate(self) -> Estimate:
        return self._past[-1][1]

    @property
    def report(self) -> Report:
        return Report(self.id, self.class_id, self.estimate, self.tracker.internals)

    def update(self, shot: Shot, frame: Array, oldest_number: int) -> None:
        self._past.append((shot.number, self.tracker.update(frame, shot.time)))
        while self._past[0][0] < oldest_number:
            self._past.popleft()

    def estimate_at(self, shot: Shot) -> Estimate | None:
        """None if the target was chosen on a later frame."""
        return next((e for number, e in reversed(self._past) if number <= shot.number), None)
