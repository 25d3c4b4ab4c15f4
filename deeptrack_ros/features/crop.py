"""Cuts a region from a frame, at a cost that does not grow with the frame or the region."""

from collections.abc import Sequence

import cv2
import numpy as np

from deeptrack_ros.types import Array, Box

SPARSE_STEP = 7


def crop(frame: Array, region: Box, width: int, height: int, fill: Sequence[float] = ()) -> Array:
    """`region` resampled to width x height. Past the frame lies `fill`, or else its border."""
    if max(region.w / width, region.h / height) > 1.5:
        # Interpolation alone would alias, so sample finer and average.
        finer = _resample(frame, region, 2 * width, 2 * height, fill)
        return cv2.resize(finer, (width, height), interpolation=cv2.INTER_AREA)
    return _resample(frame, region, width, height, fill)


def _resample(frame: Array, region: Box, width: int, height: int, fill: Sequence[float]) -> Array:
    step_x, step_y = region.w / width, region.h / height
    to_frame = np.array(
        [[step_x, 0, region.x + step_x / 2 - 0.5], [0, step_y, region.y + step_y / 2 - 0.5]]
    )
    # Far apart, samples gain nothing from their neighbours, and each row read is a cache miss.
    sparse = min(step_x, step_y) > SPARSE_STEP
    flags = (cv2.INTER_NEAREST if sparse else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_CONSTANT if fill else cv2.BORDER_REPLICATE
    return cv2.warpAffine(frame, to_frame, (width, height), None, flags, border, fill or (0,))
