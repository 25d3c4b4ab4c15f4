"""How far the whole image has moved since the last keyframe."""

import cv2
import numpy as np

from deeptrack_ros.trackers.fusion.windows import THUMBNAIL, Frame
from deeptrack_ros.types import Array

_WINDOW = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)


class EgoMotion:
    def __init__(self, frame: Frame, least_match: float) -> None:
        self._previous, self._least_match = _faded(frame), least_match
        self.velocity: Array = np.zeros(2)

    def shift(self, frame: Frame, seconds: float) -> Array:
        """In pixels. Zero if the two frames are not one scene."""
        previous, self._previous = self._previous, _faded(frame)
        shift, match = cv2.phaseCorrelate(previous, self._previous)
        pixels = frame.size / THUMBNAIL * shift if match >= self._least_match else np.zeros(2)
        self.velocity = pixels / seconds
        return pixels


def _faded(frame: Frame) -> Array:
    grey = cv2.cvtColor(frame.thumbnail, cv2.COLOR_BGR2GRAY)
    return (grey - np.float32(cv2.mean(grey)[0])) * _WINDOW
