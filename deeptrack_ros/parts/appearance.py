"""What one target looks like, and how well each place in a window matches that."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.parts.colour import ColourModel, colour_bins
from deeptrack_ros.parts.hierarchy import FilterHierarchy, LayerRecipe
from deeptrack_ros.parts.response import Response
from deeptrack_ros.types import Array, Box

# The window's side, in target sizes.
WINDOW = 3.8
# How far a long box is squeezed towards a square, so that its short side spans enough cells.
SQUARING = 0.3
LAYERS = (
    LayerRecipe(channels=16, sigma=0.07, rate=0.05),
    LayerRecipe(channels=32, sigma=0.12, rate=0.02),
    LayerRecipe(channels=64, sigma=0.25, rate=0.015),
)
# Of the three layers, and of colour.
WEIGHTS = (0.24, 0.24, 0.24, 0.28)


@dataclass(frozen=True, eq=False)
class Look:
    """One window of one frame, after its one backbone pass."""

    response: Response
    samples: list[Tensor]
    bins: Array


class Appearance:
    def __init__(
        self, backbone: Runtime, side: int, frame: Array, box: Box, with_colour: bool
    ) -> None:
        self._backbone, self._side = backbone, side
        weights = np.array(WEIGHTS) * (1, 1, 1, with_colour)
        self._weights = (weights / weights.sum()).astype(np.float32)
        stretch = np.clip((box.w / box.h) ** ((1 - SQUARING) / 2), 0.5, 2)
        self._extent = np.array([stretch, 1 / stretch]) / WINDOW
        maps, bins = self._features(frame, self._window_around(box))
        self._filters = FilterHierarchy(maps, self._extent, LAYERS)
        self.colour = ColourModel(bins, np.full(2, len(bins) / 2), self._extent * len(bins))

    def _window_around(self, box: Box) -> Box:
        """Stretched with the box, so that the filters always meet the target at one size."""
        return Box.around(box.centre, box.size / self._extent)

    def look(self, frame: Array, box: Box) -> Look:
        """Search the window around `box` for a target of that size."""
        region = self._window_around(box)
        maps, bins = self._features(frame, region)
        samples = self._filters.sample(maps)
        colour = self.colour.respond(bins, self._extent * len(bins))[::2, ::2]
        evidence = np.concatenate([self._filters.respond(samples), colour[None]])
        total = np.einsum("k,kij->ij", self._weights, evidence)
        return Look(Response(total, region), samples, bins)

    def learn(self, look: Look, centre: Array, pace: float) -> None:
        region, side = look.response.region, len(look.bins)
        offset = (centre - region.centre) / region.size
        self._filters.learn(look.samples, offset, pace)
        self.colour.learn(look.bins, (offset + 0.5) * side, self._extent * side)

    def _features(self, frame: Array, region: Box) -> tuple[list[Tensor], Array]:
        image = crop(frame, region, self._side, self._side)
        return [maps[0] for maps in self._backbone(image[None])], colour_bins(image)[::2, ::2]
