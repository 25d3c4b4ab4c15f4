"""The values that cross the tracker's interface."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray


class Box(NamedTuple):
    """A rectangle in pixels, measured from the image's top left corner."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre: Array, size: Array) -> Box:
        w, h = float(size[0]), float(size[1])
        return cls(float(centre[0]) - w / 2, float(centre[1]) - h / 2, w, h)

    @property
    def centre(self) -> Array:
        return np.array([self.x + self.w / 2, self.y + self.h / 2])

    @property
    def size(self) -> Array:
        return np.array([self.w, self.h], float)

    def moved(self, step: Array) -> Box:
        return Box(self.x + float(step[0]), self.y + float(step[1]), self.w, self.h)

    def scaled(self, factors: Array) -> Box:
        """The same box in an image that is resized by (fx, fy)."""
        return Box.around(self.centre * factors, self.size * factors)


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


class State(str, Enum):
    """Whether the target is in sight. Each member equals its name in lower case."""

    TRACKING = "tracking"
    OCCLUDED = "occluded"
    LOST = "lost"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a tracker believes after one frame."""

    box: Box
    """The best guess, also while the target is out of sight."""
    score: float
    """From 0 to 1: how sure the tracker is that the box is on the target."""
    state: State
    velocity: Array
    """Of the centre, in px/s."""
    covariance: Array
    """Of the centre, 2x2, in px²."""

    @property
    def visible(self) -> bool:
        """Whether to believe the box."""
        return self.state is State.TRACKING


@dataclass(frozen=True, eq=False)
class Internals:
    """A tracker's working state on its last frame, for drawing."""

    particles: Array
    """Positions, Nx2."""
    response: Array | None = None
    region: Box | None = None
    """The part of the frame that `response` and `mask` cover."""
    mask: Array | None = None
    """The probability that each part of the region shows the target."""
    distractors: tuple[Box, ...] = ()
    """The objects in sight that are known not to be the target."""


class Picture(NamedTuple):
    """A frame as it arrived. It is decoded only if it is needed, which may raise InputError."""

    size: Array
    nbytes: int
    decode: Callable[[], Array]

    @classmethod
    def of(cls, frame: Array) -> Picture:
        return cls(frame_size(frame), frame.nbytes, lambda: frame)


def frame_size(frame: Array) -> Array:
    """An image's (width, height)."""
    return np.array(frame.shape[1::-1], float)
