"""Confined correlation filters on several layers, each on its own grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from deeptrack_ros.parts.correlation_filter import CorrelationFilter, gaussian_label, hann_window
from deeptrack_ros.parts.projection import Projection
from deeptrack_ros.types import Array

REGULARISER = 1e-2
SOLVE_EVERY = 2
FIRST_SOLVES = 4
# In cells: a feature sees past its own cell, so the target shows a little outside its box.
SUPPORT_MARGIN = 0.5
# Flatter than Hann's, so that a target far from the centre still responds.
WINDOW_POWER = 0.5


@dataclass(frozen=True)
class LayerRecipe:
    channels: int
    sigma: float
    """The label's width, as a share of the target's."""
    rate: float


class Layer:
    """One layer's projection and filter. `extent` is the target's size over the window's."""

    def __init__(self, maps: Tensor, extent: Array, recipe: LayerRecipe) -> None:
        side, device = maps.shape[-1], maps.device
        self.recipe = recipe
        self._window = hann_window(side, side, device) ** WINDOW_POWER
        self._rows = torch.fft.fftfreq(side, 1 / side, device=device)[:, None] * (2j * math.pi)
        self._columns = torch.fft.rfftfreq(side, 1 / side, device=device) * (2j * math.pi)
        size = extent * side
        self._projection = Projection(
            maps, gaussian_label(side, side, math.sqrt(size.prod()), device), recipe.channels
        )
        distances = (torch.arange(side, device=device) - side // 2).abs()
        across, down = ((float(n) / 2 + 0.5 + SUPPORT_MARGIN - distances).clamp(0, 1) for n in size)
        label = gaussian_label(side, side, recipe.sigma * math.sqrt(size.prod()), device)
        self.filter = CorrelationFilter(
            self.sample(maps), label, REGULARISER, torch.outer(down, across)
        )

    def sample(self, maps: Tensor) -> Tensor:
        """The spectrum of the projected maps, centred, windowed and of unit power."""
        projected = self._projection(maps)
        windowed = (projected - projected.mean((1, 2), keepdim=True)) * self._window
        return torch.fft.rfft2(windowed * torch.rsqrt(windowed.square().mean() + 1e-6))

    def centred(self, sample: Tensor, offset: Array) -> Tensor:
        """The sample as if cut `offset` away, in shares of the window. Saves a backbone pass."""
        return sample * torch.exp(self._columns * float(offset[0]) + self._rows * float(offset[1]))


class FilterHierarchy:
    """Fine layers place the target exactly; deep ones know it when its look changes."""

    def __init__(
        self, maps: Sequence[Tensor], extent: Array, recipes: Sequence[LayerRecipe]
    ) -> None:
        self._layers = [Layer(m, extent, recipe) for m, recipe in zip(maps, recipes, strict=True)]
        self._side = maps[0].shape[-1]
        self._lessons = 0
        for _ in range(FIRST_SOLVES):
            self._solve()

    def sample(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [layer.sample(m) for layer, m in zip(self._layers, maps, strict=True)]

    def respond(self, samples: Sequence[Tensor]) -> Tensor:
        """Each layer's response on the finest grid, interpolated by padding its spectrum."""
        side = self._side
        spectra = samples[0].new_zeros(len(samples), side, side // 2 + 1)
        for padded, layer, sample in zip(spectra, self._layers, samples, strict=True):
            half = sample.shape[-2] // 2
            spectrum = layer.filter.respond(sample) * (side / (2 * half)) ** 2
            padded[:half, :half] = spectrum[:half, :half]
            padded[1 - half :, :half] = spectrum[1 - half :, :half]
        return torch.fft.irfft2(spectra, (side, side))

    def learn(self, samples: Sequence[Tensor], offset: Array) -> None:
        """Learn the target at `offset` from the window's centre."""
        self._lessons += 1
        for layer, sample in zip(self._layers, samples, strict=True):
            layer.filter.learn(layer.centred(sample, offset), layer.recipe.rate)
        if self._lessons % SOLVE_EVERY == 0:
            self._solve()

    def _solve(self) -> None:
        for layer in self._layers:
            layer.filter.solve()
