"""A Kalman filter for a position and a velocity in a fixed frame."""

import math

import numpy as np

from deeptrack_ros.types import Array

# In m²/s³: within a second, a walker's speed changes by about 1 m/s.
ACCELERATION_DENSITY = 1.0
# In m/s: the spread of the speed of a target that has only just been seen.
UNKNOWN_SPEED = 2.0
# Seconds without a reading after which the old velocity says nothing.
MEMORY = 1.0
# A squared Mahalanobis distance. Beyond it, the frame itself has jumped, as when odometry is reset.
GATE = 30.0


class MotionFilter:
    def __init__(self) -> None:
        self.state: Array = np.zeros(6)
        """The position, then the velocity."""
        self.covariance: Array = np.eye(6)
        self._time = -math.inf

    def update(self, time: float, point: Array, noise: Array) -> None:
        """`time` is on the session's clock, and `noise` is the point's covariance."""
        seconds, self._time = time - self._time, time
        if not (seconds < MEMORY and self._follow(seconds, point, noise)):
            self.state = np.append(point, np.zeros(3))
            self.covariance = UNKNOWN_SPEED**2 * np.eye(6)
            self.covariance[:3, :3] = noise

    def _follow(self, seconds: float, point: Array, noise: Array) -> bool:
        step = np.eye(6) + seconds * np.eye(6, k=3)
        drift = [[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]]
        state = step @ self.state
        prior = step @ self.covariance @ step.T + ACCELERATION_DENSITY * np.kron(drift, np.eye(3))
        innovation, information = point - state[:3], np.linalg.inv(prior[:3, :3] + noise)
        if innovation @ information @ innovation > GATE:
            return False
        gain = prior[:, :3] @ information
        posterior = prior - gain @ prior[:3]
        self.state, self.covariance = state + gain @ innovation, (posterior + posterior.T) / 2
        return True
