"""A response map that knows its place in the frame, and its peaks."""

from dataclasses import dataclass

import numpy as np

from deeptrack_ros.filters.peaks import parabola_top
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
