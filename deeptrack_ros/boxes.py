"""Boxes as users give them: read from text, checked, and clipped to the frame."""

import re
from collections.abc import Iterable

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Array, Box

SMALLEST_SIDE = 2.0
SMALLEST_ESTIMATE = 4.0


def split_fields(text: str) -> list[str]:
    """Split on commas, semicolons or white space, and drop brackets and quotes."""
    return re.findall(r"""[^\s,;()\[\]"']+""", text)


def as_box(given: str | Iterable[float]) -> Box:
    """Four finite numbers with a positive size, from a sequence or from text like "10,20,30,40"."""
    try:
        box = Box(*map(float, split_fields(given) if isinstance(given, str) else given))
    except (TypeError, ValueError):
        raise InputError(f"a box is four numbers x,y,w,h, not {given!r}") from None
    if not np.isfinite(box).all():
        raise InputError(f"box {describe(box)} has a value that is not finite")
    if box.w <= 0 or box.h <= 0:
        raise InputError(f"box {describe(box)} needs a positive width and height")
    return box


def clip_to_frame(box: Box, frame_size: Array) -> Box:
    """The part of `box` that is inside the frame; InputError if that is too small to follow."""
    corner = np.array(box[:2])
    low, high = np.clip([corner, corner + box.size], 0, frame_size)
    image = "the {:g}x{:g} image".format(*frame_size)
    if (high <= low).any():
        raise InputError(f"box {describe(box)} lies outside {image}")
    if (high - low < SMALLEST_SIDE).any():
        raise InputError(f"box {describe(box)} has a side under {SMALLEST_SIDE:g} px in {image}")
    return Box(*low.tolist(), *(high - low).tolist())


def describe(box: Iterable[float]) -> str:
    return ",".join(f"{value:g}" for value in box)


def keep_in_frame(box: Box, frame_size: Array) -> Box:
    """Bound an estimate: its centre is in the frame, and it is neither a speck nor larger."""
    size = np.minimum(np.maximum(box.size, SMALLEST_ESTIMATE), frame_size)
    return Box.around(np.minimum(np.maximum(box.centre, 0), frame_size), size)


def shared_area(first: Array, second: Array) -> Array:
    """Of (..., 4) arrays of boxes."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    return np.maximum(high - low, 0).prod(-1)


def overlap(first: Array, second: Array) -> Array:
    """Intersection over union of (..., 4) arrays of boxes; 0 where either holds NaN."""
    shared = shared_area(first, second)
    union = first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared
    return np.nan_to_num(shared / np.maximum(union, 1e-9)).clip(0, 1)


def containment(first: Array, second: Array) -> Array:
    """The share of the smaller box that lies in the other, for (..., 4) arrays of boxes."""
    smaller = np.minimum(first[..., 2] * first[..., 3], second[..., 2] * second[..., 3])
    return shared_area(first, second) / smaller
