"""The motion model that the target's particles and the tracks share."""

import math

import numpy as np

from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.types import Array


def centres(boxes: Array) -> Array:
    return boxes[..., :2] + boxes[..., 2:] / 2


def sides(boxes: Array) -> Array:
    """The unit of length: the side of a square with each box's area."""
    return np.sqrt(boxes[..., 2] * boxes[..., 3])


def coast(seconds: float, tuning: Tuning) -> tuple[float, float]:
    """For how long a velocity has effect in that time, and what share of it is left."""
    left = math.exp(-seconds / tuning.coasting_time)
    return tuning.coasting_time * (1 - left), left


def velocity_change(innovations: Array, seconds: Array | float, tuning: Tuning) -> Array:
    """From how far a thing was from its prediction, `seconds` after it was last seen."""
    return innovations / (seconds + tuning.velocity_time)


def closeness(squared_errors: Array) -> Array:
    """A Student's t kernel, of errors in standard deviations. Its tails allow for sudden moves."""
    return (1 + squared_errors / 4) ** -3
