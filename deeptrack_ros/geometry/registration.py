"""Checks that a depth image, a calibration or a detection is of the same view as the image."""

import math

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.transforms import TransformBuffer, TransformError, plain

# In metres and radians. The lenses of a small RGB-D camera are 15 mm apart.
SAME_PLACE, SAME_DIRECTION = 0.002, 0.002


def check_same_view(transforms: TransformBuffer, theirs: str, ours: str, stamp: float) -> None:
    """Of two frame_ids. An empty one says nothing, and passes."""
    if not (theirs and ours) or plain(theirs) == plain(ours):
        return
    names = f"its frame_id is {theirs!r:.80}, and the image's is {ours!r:.80}"
    try:
        between = transforms.lookup(ours, theirs, stamp)
    except TransformError:
        raise InputError(f"{names}; if they are one frame, link them on /tf_static") from None
    metres = np.linalg.norm(between.translation)
    if metres > SAME_PLACE or between.angle > SAME_DIRECTION:
        apart = f"{1000 * metres:.0f} mm and {math.degrees(between.angle):.1f} degrees apart"
        raise InputError(f"{names}, which TF shows {apart}")
