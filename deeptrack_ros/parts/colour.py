"""Which colours belong to the target, and which to its surroundings."""

import cv2
import numpy as np

from deeptrack_ros.types import Array

LEVEL_BITS = 4
# In boxes: the target's colours come from its core, and the background's from out to the surround.
CORE, SURROUND = 0.8, 2.2
RATE = 0.08


def colour_bins(image: Array) -> Array:
    """Each pixel's histogram bin."""
    blue, green, red = (plane.astype(np.uint16) for plane in cv2.split(image >> (8 - LEVEL_BITS)))
    return (blue << 2 * LEVEL_BITS) | (green << LEVEL_BITS) | red


class ColourModel:
    """Two running histograms. Positions and sizes are in the pixels of the `bins` given."""

    def __init__(self, bins: Array, centre: Array, size: Array) -> None:
        self._histograms = np.zeros((2, 1 << 3 * LEVEL_BITS), np.float32)
        self.learn(bins, centre, size, rate=1.0)

    def learn(self, bins: Array, centre: Array, size: Array, rate: float = RATE) -> None:
        core, box, surround = (_count(bins, centre, size * k) for k in (CORE, 1.0, SURROUND))
        for histogram, counts in zip(self._histograms, (core, surround - box), strict=True):
            histogram += rate * (counts / max(counts.sum(), 1) - histogram)
        target, background = self._histograms
        # A colour that neither has shown gets a quarter.
        self._likelihoods = (target + 1e-5) / (target + background + 4e-5)

    def likelihood(self, bins: Array) -> Array:
        """For each pixel, the probability that its colour is the target's."""
        return self._likelihoods.take(bins)

    def respond(self, bins: Array, size: Array) -> Array:
        """The mean likelihood in a box of `size` around each pixel."""
        width, height = (int(n // 2) * 2 + 1 for n in size)
        return cv2.blur(self.likelihood(bins), (width, height))


def _count(bins: Array, centre: Array, size: Array) -> Array:
    corners = *(centre - size / 2).tolist(), *(centre + size / 2 + 0.5).tolist()
    left, top, right, bottom = (max(round(value), 0) for value in corners)
    return np.bincount(bins[top:bottom, left:right].ravel(), minlength=1 << 3 * LEVEL_BITS)
