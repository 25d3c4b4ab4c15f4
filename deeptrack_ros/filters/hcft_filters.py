"""HCFT's model (Ma et al.): plain correlation filters on three layers, all on one grid."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.filters.correlation_filter import CorrelationFilter, gaussian_label, hann_window
from deeptrack_ros.filters.projection import Projection
from deeptrack_ros.filters.response import Response
from deeptrack_ros.types import Array, Box, frame_size

INPUT_SIDE = 224
CELL = 4
# The finest layer has 56 cells a side, so a finer grid would cost more and show nothing new.
CELL_LIMITS = (8, 56)
REGULARISER = 1e-4
LABEL_SIGMA = 0.1
LAYER_WEIGHTS = np.array([0.02, 0.5, 1.0], np.float32)
# Coarse to fine: the deeper layer's weight, and the radius searched, as a share of the window.
DEEPER_WEIGHT = 0.5
SEARCH_RADIUS = 1 / 14
# The shared pass reaches this many input pixels past a window on each side.
SHARED_MARGIN = 48
# Windows that are filtered at once. More would take memory and gain nothing.
BATCH = 8


class Match(NamedTuple):
    """The result of searching one window."""

    position: Array
    response: Response
    """The layers' weighted sum, scaled so that a perfect match peaks at 1."""


def window_size(box: Box, frame: Array) -> Array:
    """The authors' rule for how much context to take."""
    if box.h > 2 * box.w:
        return box.size * (2.8, 1.4)
    return box.size * (2.0 if box.w * box.h > 0.05 * frame_size(frame).prod() else 2.8)


class HcftFilters:
    def __init__(
        self, runtime: Runtime, frame: Array, box: Box, channels: int, coarse_to_fine: bool
    ) -> None:
        self._runtime, self._coarse_to_fine = runtime, coarse_to_fine
        self._window = window_size(box, frame)
        # Even counts put a cell boundary at the centre, and are quicker to transform.
        self._grid = np.clip(self._window // (2 * CELL) * 2, *CELL_LIMITS).astype(int)
        self.cell = self._window / self._grid
        width, height = self._grid.tolist()
        self._hann = hann_window(height, width, runtime.device)
        maps = self._backbone(frame, box.centre[None], margin=0)
        self._projections = [
            Projection(m[0], hann_window(m.shape[2], m.shape[3], m.device), channels)
            for m in (maps if channels else ())
        ]
        sigma = LABEL_SIGMA * math.sqrt(box.w * box.h) / self.cell
        label = gaussian_label(height, width, sigma, runtime.device)
        self._filters = [
            CorrelationFilter(self._spectra(cells[0]), label, REGULARISER)
            for cells in self._on_grid(maps, self._grid, margin=0)
        ]

    def search(self, frame: Array, centres: Array) -> list[Match]:
        """Search the window around each centre, with a backbone pass for each."""
        matches = []
        for batch in np.split(centres, range(BATCH, len(centres), BATCH)):
            matches += self._match(self._windows(frame, batch), batch)
        return matches

    def search_shared(self, frame: Array, centres: Array) -> list[Match]:
        """The same from one wider pass. Each window moves to the nearest whole cell in reach."""
        middle = centres.mean(0)
        reach = self._grid * SHARED_MARGIN // INPUT_SIDE
        maps = self._backbone(frame, middle[None], SHARED_MARGIN)
        layers = self._on_grid(maps, self._grid + 2 * reach, SHARED_MARGIN)
        steps = np.clip(np.rint((centres - middle) / self.cell), -reach, reach).astype(int)
        steps, window_of_centre = np.unique(steps, axis=0, return_inverse=True)
        width, height = self._grid
        matches = []
        for batch in np.split(steps, range(BATCH, len(steps), BATCH)):
            windows = [
                torch.cat([cells[..., y : y + height, x : x + width] for x, y in batch + reach])
                for cells in layers
            ]
            matches += self._match(windows, middle + batch * self.cell)
        return [matches[index] for index in window_of_centre.ravel()]

    def learn(self, frame: Array, centre: Array, rate: float) -> None:
        for layer, cells in zip(self._filters, self._windows(frame, centre[None]), strict=True):
            layer.learn(self._spectra(cells[0]), rate)
            layer.solve()

    def _windows(self, frame: Array, centres: Array) -> list[Tensor]:
        return self._on_grid(self._backbone(frame, centres, margin=0), self._grid, margin=0)

    def _backbone(self, frame: Array, centres: Array, margin: int) -> list[Tensor]:
        side = INPUT_SIDE + 2 * margin
        regions = (Box.around(centre, self._window * side / INPUT_SIDE) for centre in centres)
        return self._runtime(np.stack([crop(frame, region, side, side) for region in regions]))

    def _on_grid(self, maps: list[Tensor], cells: Array, margin: int) -> list[Tensor]:
        """Each layer, resampled to the central `cells` of the filters' grid."""
        if self._projections:
            maps = [project(m) for project, m in zip(self._projections, maps, strict=True)]
        across, down = (cells / self._grid * INPUT_SIDE / (INPUT_SIDE + 2 * margin)).tolist()
        zoom = maps[0].new_tensor([[across, 0, 0], [0, down, 0]]).expand(len(maps[0]), 2, 3)
        points = functional.affine_grid(zoom, [len(zoom), 1, *cells[::-1].tolist()], False)
        return [functional.grid_sample(m, points, "bilinear", "border", False) for m in maps]

    def _spectra(self, cells: Tensor) -> Tensor:
        return torch.fft.rfft2(cells * self._hann)

    def _match(self, windows: list[Tensor], centres: Array) -> list[Match]:
        pairs = zip(self._filters, windows, strict=True)
        spectra = torch.stack([layer.respond(self._spectra(cells)) for layer, cells in pairs], 1)
        matches = []
        for layers, centre in zip(
            torch.fft.irfft2(spectra, self._hann.shape).cpu().numpy(), centres, strict=True
        ):
            total = np.einsum("k,kij->ij", LAYER_WEIGHTS / LAYER_WEIGHTS.sum(), layers)
            response = Response(total, Box.around(centre, self._window))
            searched = (
                Response(coarse_to_fine(layers), response.region)
                if self._coarse_to_fine
                else response
            )
            matches.append(Match(searched.best_position(), response))
        return matches


def coarse_to_fine(layers: Array) -> Array:
    """The finest response, kept only near where each deeper layer peaked. Finest comes first."""
    rows, columns = np.indices(layers.shape[1:])
    radius = max(1.0, SEARCH_RADIUS * max(layers.shape[1:]))
    searched = layers[-1]
    for finer, deeper in zip(layers[-2::-1], layers[:0:-1], strict=True):
        row, column = np.unravel_index(searched.argmax(), searched.shape)
        near = np.abs(rows - row) + np.abs(columns - column) <= radius
        combined = finer + DEEPER_WEIGHT * deeper
        searched = np.where(near, combined, np.minimum(combined, combined[near].min()))
    return searched
