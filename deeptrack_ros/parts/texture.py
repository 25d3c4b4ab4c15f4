"""Which deep features belong to the target, wherever in its box they lie.

A correlation filter expects each part in its place. This still knows a target that tumbles.
"""

import numpy as np
import torch
from torch import Tensor

from deeptrack_ros.types import Array

RATE = 0.05
# In boxes: the target's cells come from its core, and the background's from beyond the rim.
CORE, RIM = 0.8, 1.3
# Each channel's variance is raised by this share of the mean, so that a dead one has no say.
SHRINKAGE = 0.1
HIGHEST_SCORE = 1.2


class TextureModel:
    """A linear discriminant on one layer's cells: 1 for the target's mean, 0 for the background's.

    `extent` is the target's size over the window's, and `side` that of the response wanted.
    """

    def __init__(self, maps: Tensor, extent: Array, side: int) -> None:
        self._places, self._extent = np.arange(maps.shape[-1]) / maps.shape[-1] - 0.5, extent
        centres = np.arange(side)[:, None] / side - 0.5
        spans = (self._coverage(centres, CORE * length) for length in extent)
        self._across, self._down = (maps.new_tensor(_shares(span)) for span in spans)
        self._moments = maps.new_zeros(3, len(maps))
        self.learn(maps, np.zeros(2), rate=1.0)

    def respond(self, maps: Tensor) -> Tensor:
        """The mean score in a box around each place."""
        scores = (self._weights @ maps.flatten(1) - self._bias).clamp(0, HIGHEST_SCORE)
        return self._down @ scores.view(maps.shape[1:]) @ self._across.T

    def learn(self, maps: Tensor, offset: Array, rate: float = RATE) -> None:
        """Learn the target at `offset` from the window's centre."""
        core, near = (
            np.outer(*self._coverage(offset[::-1, None], k * self._extent[::-1, None])).ravel()
            for k in (CORE, RIM)
        )
        shares, cells = maps.new_tensor(_shares(np.stack([core, 1 - near]))), maps.flatten(1).T
        self._moments.lerp_(torch.cat([shares @ cells, shares[1:] @ cells.square()]), rate)
        target, background, squares = self._moments
        variances, contrast = (squares - background.square()).clamp(min=0), target - background
        weights = contrast / (variances + SHRINKAGE * variances.mean() + 1e-6)
        self._weights = weights / (weights @ contrast + 1e-6)
        self._bias = self._weights @ background

    def _coverage(self, centres: Array, lengths: Array | float) -> Array:
        """How much of each cell of a row lies within each span."""
        inside = lengths / 2 - np.abs(self._places - centres)
        return np.clip(inside * len(self._places) + 0.5, 0, 1)


def _shares(rows: Array) -> Array:
    return rows / np.maximum(rows.sum(1, keepdims=True), 1e-6)
