"""What one target looks like, and how well each place in a window matches that."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.parts.colour import ColourModel, colour_bins
from deeptrack_ros.parts.hierarchy import FilterHierarchy, LayerRecipe
from deeptrack_ros.parts.response import Response
from deeptrack_ros.parts.texture import TextureModel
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
# Of each layer's filter, of each deep layer's texture model, and of colour.
FILTER_WEIGHT, TEXTURE_WEIGHT, COLOUR_WEIGHT = 0.195, 0.09, 0.225


@dataclass(frozen=True, eq=False)
class Look:
    """One window of one frame, after its one backbone pass."""

    response: Response
    maps: list[Tensor]
    samples: list[Tensor]
    bins: Array


class Appearance:
    def __init__(
        self, backbone: Runtime, side: int, frame: Array, box: Box, uses: Callable[[str], bool]
    ) -> None:
        self._backbone, self._side = backbone, side
        weights = [FILTER_WEIGHT] * 3 + [TEXTURE_WEIGHT * uses("texture")] * 2
        self._weights = np.array([*weights, COLOUR_WEIGHT * uses("colour")], np.float32)
        self._weights /= self._weights.sum()
        stretch = np.clip((box.w / box.h) ** ((1 - SQUARING) / 2), 0.5, 2)
        self._extent = np.array([stretch, 1 / stretch]) / WINDOW
        maps, bins = self._features(frame, self._window_around(box))
        self._filters = FilterHierarchy(maps, self._extent, LAYERS)
        self._textures = [TextureModel(m, self._extent, maps[0].shape[-1]) for m in maps[1:]]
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
        textures = [t.respond(m)[None] for t, m in zip(self._textures, maps[1:], strict=True)]
        deep = torch.cat([self._filters.respond(samples), *textures]).cpu().numpy()
        evidence = np.concatenate([deep, colour[None]])
        total = np.einsum("k,kij->ij", self._weights, evidence)
        return Look(Response(total, region), maps, samples, bins)

    def learn(self, look: Look, centre: Array) -> None:
        region, side = look.response.region, len(look.bins)
        offset = (centre - region.centre) / region.size
        self._filters.learn(look.samples, offset)
        for texture, maps in zip(self._textures, look.maps[1:], strict=True):
            texture.learn(maps, offset)
        self.colour.learn(look.bins, (offset + 0.5) * side, self._extent * side)

    def _features(self, frame: Array, region: Box) -> tuple[list[Tensor], Array]:
        image = crop(frame, region, self._side, self._side)
        return [maps[0] for maps in self._backbone(image[None])], colour_bins(image)[::2, ::2]
