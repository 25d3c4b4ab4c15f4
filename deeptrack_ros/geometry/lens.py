"""From a pixel to a ray in the optical frame: z forward, x right, y down."""

from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Array

PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "")
FISHEYE_MODELS = ("equidistant", "fisheye")
# How far an image's shape may be from the calibrated one's and still be a resized copy of it.
SHAPE_TOLERANCE = 0.02
# OpenCV's default of five steps leaves pixels of error in a wide lens's corners.
CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
# OpenCV 4 has the version that takes criteria under this name.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


class Lens:
    def __init__(self, info: Any, rectified: bool) -> None:
        """`info` has the fields of a sensor_msgs/CameraInfo."""
        matrix = np.reshape(info.p, (3, 4))[:, :3] if rectified else np.reshape(info.k, (3, 3))
        distortion = np.array(() if rectified else info.d, float)
        model = "" if rectified else info.distortion_model.lower()
        if not (np.isfinite([*matrix.flat, *distortion]).all() and min(matrix.diagonal()) > 0):
            raise InputError("the camera is not calibrated: its focal length is not positive")
        if model not in PINHOLE_MODELS + FISHEYE_MODELS and distortion.any():
            known = ", ".join(filter(None, PINHOLE_MODELS + FISHEYE_MODELS))
            raise InputError(f"distortion model {model[:40]!r} is not one of {known}")
        self._fisheye = model in FISHEYE_MODELS
        count = 4 if self._fisheye else 14
        if distortion[count:].any():
            raise InputError(f"{model} takes at most {count} coefficients, not {len(distortion)}")
        self._matrix = np.array(matrix, float)
        self._distortion = np.concatenate([distortion, np.zeros(count)])[:count]
        roi = info.roi
        self._corner = np.array([roi.x_offset, roi.y_offset], float)
        self._span = np.array([roi.width or info.width, roi.height or info.height], float)
        self._binning = np.array([info.binning_x or 1, info.binning_y or 1], float)

    def rays(self, points: Array, image_size: Array) -> Array:
        """For N positions in an image of that size, N rays with z = 1."""
        # A box is measured from a pixel's edge, and the calibration from its middle.
        sensor = (points * self._sensor_pixels(image_size) + self._corner - 0.5)[:, None]
        if self._fisheye:
            flat = cv2.fisheye.undistortPoints(sensor, self._matrix, self._distortion)
        else:
            flat = _undistort(
                sensor, self._matrix, self._distortion, R=None, P=None, criteria=CRITERIA
            )
        rays, still = np.c_[flat.reshape(-1, 2), np.ones(len(points))], np.zeros(3)
        # Far from the centre, a distortion model can fold back, and has no inverse.
        project: Any = cv2.fisheye.projectPoints if self._fisheye else cv2.projectPoints
        back = project(rays[:, None], still, still, self._matrix, self._distortion)[0]
        if not np.abs(back.ravel() - sensor.ravel()).max() < 0.5:
            raise InputError("the target is where the calibration does not hold")
        return rays

    def _sensor_pixels(self, image_size: Array) -> Array:
        """How many of the sensor's pixels one of the image's spans."""
        expected = self._span // self._binning
        if not expected.all():
            return self._binning
        zoom = expected / image_size
        if abs(zoom[0] / zoom[1] - 1) > SHAPE_TOLERANCE:
            sizes = *expected, *image_size
            raise InputError("it is for {:g}x{:g} images, and these are {:g}x{:g}".format(*sizes))
        return self._binning * zoom
