"""How the whole image moves from frame to frame."""

import cv2
import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.parts.particle_filter import LONGEST_COAST, VELOCITY_GAIN
from deeptrack_ros.types import Array, Box, frame_size

THUMBNAIL = (96, 64)
# A weaker phase correlation means that the two frames are not one scene, shifted.
WEAKEST_MATCH = 0.25

_WINDOW = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)


class CameraMotion:
    def __init__(self, frame: Array) -> None:
        self._previous = _thumbnail(frame)
        self._velocity: Array = np.zeros(2)
        self._waited = 0.0

    def wait(self, seconds: float) -> None:
        """Count time, also on the frames that `jolt` does not see."""
        self._waited += seconds

    def jolt(self, frame: Array) -> Array:
        """The image's shift beyond its recent drift, which a target's velocity already holds."""
        seconds, self._waited = self._waited, 0.0
        previous, self._previous = self._previous, _thumbnail(frame)
        shift, match = cv2.phaseCorrelate(previous, self._previous)
        if seconds > LONGEST_COAST or not match >= WEAKEST_MATCH:
            return np.zeros(2)
        surprise = np.array(shift) * frame_size(frame) / THUMBNAIL / seconds - self._velocity
        self._velocity += VELOCITY_GAIN * surprise
        return surprise * seconds


def _thumbnail(frame: Array) -> Array:
    small = crop(frame, Box(0, 0, *frame_size(frame)), *THUMBNAIL)
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return (grey - grey.mean()) * _WINDOW
