"""A response map that knows its place in the frame, and its peaks."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from deeptrack_ros.types import Array, Box, frame_size


@dataclass(frozen=True, eq=False)
class Response:
    """How well the target fits at each cell. The middle cell lies at the region's centre."""

    values: Array
    region: Box

    def position_of(self, cells: Array) -> Array:
        """Frame positions of (column, row) pairs."""
        grid = frame_size(self.values)
        return self.region.centre + (cells - grid // 2) * self.region.size / grid

    def cell_at(self, positions: Array) -> Array:
        """The flat index of the cell nearest to each frame position."""
        grid = frame_size(self.values)
        cells = (positions - self.region.centre) * grid / self.region.size + grid // 2
        columns, rows = np.minimum(np.maximum(np.rint(cells), 0), grid - 1).astype(int).T
        return rows * self.values.shape[1] + columns

    def value_at(self, position: Array) -> float:
        return float(self.values.ravel()[self.cell_at(position)])

    def without(self, box: Box) -> "Response":
        """The response with every place that would overlap `box` ruled out."""
        corners = self.cell_at(box.centre + np.outer([-1, 1], box.size))
        (top, bottom), (left, right) = np.divmod(corners, self.values.shape[1])
        values = self.values.copy()
        values[top + 1 : bottom, left + 1 : right] = values.min()
        return Response(values, self.region)

    def climb(self, positions: Array) -> Array:
        """The cell of the peak that steepest ascent reaches from each position."""
        pooled = functional.max_pool2d(
            torch.from_numpy(self.values)[None], 3, 1, 1, return_indices=True
        )
        uphill = pooled[1].numpy().ravel()
        for _ in range(6):  # Each round doubles the steps taken.
            uphill = uphill[uphill]
        return uphill[self.cell_at(positions)]

    def peak_positions(self, peaks: Array) -> Array:
        """Frame positions of peak cells, refined by a parabola along each axis."""
        height, width = self.values.shape
        rows, columns = np.divmod(peaks, width)
        values = self.values
        before = np.stack([values[rows, columns - 1], values[rows - 1, columns]], -1)
        after = np.stack(
            [values[rows, (columns + 1) % width], values[(rows + 1) % height, columns]], -1
        )
        offsets = parabola_top(before, values[rows, columns][..., None], after)
        return self.position_of(np.stack([columns, rows], -1) + offsets)

    def best_position(self) -> Array:
        return self.peak_positions(np.asarray(self.values.argmax()))


def parabola_top(before: Array, peak: Array | float, after: Array) -> Array:
    """Where the parabola through three neighbouring values peaks, from the middle one."""
    curvature = np.minimum(before + after - 2 * peak, -1e-9)
    return np.minimum(np.maximum((before - after) / (2 * curvature), -0.5), 0.5)
