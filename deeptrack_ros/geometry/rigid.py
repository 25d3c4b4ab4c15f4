"""A rotation and a translation. Quaternions are (x, y, z, w), as in ROS."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from deeptrack_ros.types import Array


class Rigid(NamedTuple):
    """A child frame's pose in its parent: it takes points from the child to the parent."""

    rotation: Array
    """3x3."""
    translation: Array

    @classmethod
    def of(cls, translation: Array, quaternion: Array) -> Rigid:
        axis, length = quaternion[:3], np.linalg.norm(quaternion[:3])
        turn = axis * 2 * np.arctan2(length, quaternion[3]) / (length or 1)
        return cls(rotation_by(turn), translation)

    @property
    def inverse(self) -> Rigid:
        return Rigid(self.rotation.T, -self.rotation.T @ self.translation)

    @property
    def angle(self) -> float:
        return float(np.linalg.norm(_turn_of(self.rotation)))

    def apply(self, point: Array) -> Array:
        return self.rotation @ point + self.translation

    def after(self, first: Rigid) -> Rigid:
        return Rigid(self.rotation @ first.rotation, self.apply(first.translation))

    def towards(self, end: Rigid, share: float) -> Rigid:
        """Part of the way: along a line, and turning steadily the shorter way round."""
        turn = rotation_by(share * _turn_of(self.rotation.T @ end.rotation))
        step = share * (end.translation - self.translation)
        return Rigid(self.rotation @ turn, self.translation + step)


IDENTITY = Rigid(np.eye(3), np.zeros(3))


def rotation_by(turn: Array) -> Array:
    """`turn` is the axis, times the angle."""
    return cv2.Rodrigues(np.asarray(turn, float))[0]


def quaternion_of(rotation: Array) -> Array:
    turn = _turn_of(rotation)
    angle = np.linalg.norm(turn)
    return np.append(turn * np.sinc(angle / (2 * np.pi)) / 2, np.cos(angle / 2))


def _turn_of(rotation: Array) -> Array:
    return cv2.Rodrigues(np.ascontiguousarray(rotation))[0].ravel()
