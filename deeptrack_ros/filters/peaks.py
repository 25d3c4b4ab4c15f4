"""Places a peak between samples."""

import numpy as np

from deeptrack_ros.types import Array


def parabola_top(before: Array, peak: Array | float, after: Array) -> Array:
    """Where the parabola through three neighbouring values peaks, from the middle one."""
    curvature = np.minimum(before + after - 2 * peak, -1e-9)
    return np.minimum(np.maximum((before - after) / (2 * curvature), -0.5), 0.5)
