"""Takes the followed target from the camera's frame to a fixed one, once TF has caught up."""

import math
from collections import deque

import numpy as np

from deeptrack_ros.clock import FrameClock
from deeptrack_ros.complaints import Complaint
from deeptrack_ros.geometry.motion import MotionFilter
from deeptrack_ros.geometry.ranging import Position
from deeptrack_ros.geometry.rigid import Rigid, rotation_by
from deeptrack_ros.geometry.transforms import NotYetError, TransformBuffer, TransformError, plain
from deeptrack_ros.geometry.views import Placed, View

MOST_WAITING = 120
# Seconds that a position waits for TF, and that TF may lag or be missing before that is reported.
LONGEST_WAIT, GRACE = 1.0, 1.0


class Placer:
    def __init__(self, clock: FrameClock, transforms: TransformBuffer, frame_id: str) -> None:
        self._clock, self._transforms, self._frame_id = clock, transforms, plain(frame_id)
        self._waiting: deque[tuple[View, Position]] = deque(maxlen=MOST_WAITING)
        self._filter = MotionFilter()
        self._no_pose = Complaint(f"no pose in {self._frame_id!r}", clock, GRACE)

    def add(self, view: View, position: Position) -> None:
        self._waiting.append((view, position))

    def forget(self) -> None:
        """For when another target is followed."""
        self._waiting.clear()
        self._filter = MotionFilter()

    def take(self) -> list[Placed]:
        placed = []
        while self._waiting:
            view, position = self._waiting[0]
            try:
                placed.append(self._place(view, position))
                self._no_pose.clear()
            except TransformError as error:
                self._no_pose.note(error)
                if isinstance(error, NotYetError) and self._clock.now - view.time < LONGEST_WAIT:
                    break
            self._waiting.popleft()
        return placed

    def _place(self, view: View, position: Position) -> Placed:
        if not view.header.frame_id:
            raise TransformError("the image has no frame_id")
        camera = self._transforms.lookup(self._frame_id, view.header.frame_id, view.stamp)
        noise = camera.rotation @ position.covariance @ camera.rotation.T
        self._filter.update(view.time, camera.apply(position.point), noise)
        point, velocity = np.split(self._filter.state, 2)
        # Nav2's following server turns the robot to the heading of a TF frame that it follows.
        x, y, _ = point - camera.translation
        pose = Rigid(rotation_by(np.array([0, 0, math.atan2(y, x)])), point)
        return Placed(view, self._frame_id, pose, velocity, self._filter.covariance)
