"""What the networks are shown. Training uses the same geometry and the same tone curve."""

import math

import cv2
import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.types import Array, Box, frame_size

# These describe the trained networks, and cannot change without training them again.
STRIDE, MASK_STRIDE = 8, 4
TEMPLATE_SIDE = 64
PORTRAIT_SIZE, PORTRAIT_MARGIN = (32, 48), 1.15
CONTEXT = 0.6
TONE_SLOPE = 0.65
WHITE_BALANCE = 0.6
THUMBNAIL = (96, 64)

_LEVELS = np.arange(256, dtype=np.float32)[:, None, None]


def window(box: Box, side: int = TEMPLATE_SIDE) -> Box:
    """The region that a square input of `side` pixels covers. A thin target gets wider pixels."""
    margin, zoom = CONTEXT * math.sqrt(box.w * box.h), side / TEMPLATE_SIDE
    w, h = (box.w + margin) * zoom, (box.h + margin) * zoom
    return Box(box.x + (box.w - w) / 2, box.y + (box.h - h) / 2, w, h)


def portrait(box: Box) -> Box:
    """The region that the identity network sees."""
    w, h = box.w * PORTRAIT_MARGIN, box.h * PORTRAIT_MARGIN
    return Box(box.x + (box.w - w) / 2, box.y + (box.h - h) / 2, w, h)


def box_plane(box: Box) -> Array:
    """The share of each of a template's cells that its box covers."""
    cells = TEMPLATE_SIDE // STRIDE
    distances = np.abs(np.arange(cells) - (cells - 1) / 2)
    halves = box.size / window(box).size * cells / 2
    across, down = np.clip(halves[:, None] + 0.5 - distances, 0, 1)
    return np.outer(down, across).astype(np.float32)


def tone_curve(mean_colour: Array) -> Array:
    """A lookup table that undoes a frame's exposure, and part of its colour cast."""
    means = np.asarray(mean_colour, np.float32) + 2
    levels = means.mean() * (means / means.mean()) ** WHITE_BALANCE
    return (255.5 - 255 * np.exp(_LEVELS * (-TONE_SLOPE / levels))).astype(np.uint8)


class Frame:
    """A camera image, whose regions come out with the exposure undone."""

    def __init__(self, image: Array) -> None:
        self.image, self.size = image, frame_size(image)
        self.thumbnail = crop(image, Box(0, 0, *self.size), *THUMBNAIL)
        self._mean = cv2.mean(self.thumbnail)[:3]
        self._curve = tone_curve(np.array(self._mean))

    def cut(self, region: Box, width: int, height: int) -> Array:
        """What lies past the image's edge is plain, so that the networks can see the edge."""
        return cv2.LUT(crop(self.image, region, width, height, fill=self._mean), self._curve)
