"""Turns the payload of a ROS image message into a BGR frame, or into depths. Needs no ROS."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.ranging import Depths
from deeptrack_ros.media import zstd_transport
from deeptrack_ros.media.compressed_depth import decode_depth
from deeptrack_ros.media.image_files import size_in_header, unpack
from deeptrack_ros.media.raw_images import LAYOUTS, layout_of, pixels_of
from deeptrack_ros.types import Array, Picture

# How quickly the range of a stream of over 8 bits follows the scene. Slow, so as not to flicker.
RANGE_RATE = 0.02
# For each depth encoding, the metres in one unit (REP 118).
DEPTHS = {"16uc1": 0.001, "mono16": 0.001, "32fc1": 1.0}
# The compressed transport's format: the raw image's encoding, and the file's own if it differs.
FORMAT = re.compile(r"\s*(\w+)\s*;\s*\w+ compressed\b\s*(\w*)")
ANY_BGR = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH


def depths_of(message: Any) -> Depths:
    """Of anything that has the fields of an Image or a CompressedImage."""
    message = _without_zstd(message)
    if hasattr(message, "format"):
        values = decode_depth(message)
        return Depths(values, DEPTHS["16uc1" if values.dtype == np.uint16 else "32fc1"])
    if message.encoding.lower() not in DEPTHS:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:40]!r}")
    return Depths(pixels_of(message)[..., 0], DEPTHS[message.encoding.lower()])


class ImageDecoder:
    """Decodes one stream of images. It remembers the range of a stream of over 8 bits."""

    def __init__(self) -> None:
        self._range: Array | None = None

    def picture(self, message: Any) -> Picture:
        """Check anything that has the fields of an Image or a CompressedImage."""
        message = _without_zstd(message)
        if hasattr(message, "format"):
            return self._compressed(message.data, message.format)
        pixels, to_bgr = pixels_of(message), layout_of(message.encoding).to_bgr
        size = np.array([message.width, message.height], float)
        decode = partial(_as_bgr, pixels, self._follow_range(pixels), to_bgr)
        return Picture(size, len(message.data), decode)

    def file(self, data: Any) -> Array:
        """Decode the bytes of a JPEG, a PNG or another image file."""
        size_in_header(data)
        return self._unpack(data, ANY_BGR, "bgr8")

    def convert(self, pixels: Array, encoding: str) -> Array:
        return _as_bgr(pixels, self._follow_range(pixels), LAYOUTS[encoding].to_bgr)

    def _compressed(self, data: Any, format: str) -> Picture:
        try:
            size = size_in_header(data)
        except InputError as error:
            raise InputError(f"{error}; its format is {format[:60]!r}") from None
        named = FORMAT.match(format.lower())
        stored = (named[2] or named[1]) if named else ""
        flags, encoding = ANY_BGR, "rgb8" if stored.startswith("rgb") else "bgr8"
        if stored.startswith("bayer") and stored in LAYOUTS:
            flags, encoding = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH, stored
        flags |= cv2.IMREAD_IGNORE_ORIENTATION
        return Picture(size, len(data), partial(self._unpack, data, flags, encoding))

    def _unpack(self, data: Any, flags: int, encoding: str) -> Array:
        pixels = unpack(data, flags)
        is_demosaiced = encoding.startswith("bayer") and pixels.ndim == 3
        return self.convert(pixels, "bgr8" if is_demosaiced else encoding)

    def _follow_range(self, pixels: Array) -> Array | None:
        """The values to stretch over 0 to 255: a thermal camera uses a sliver of its 16 bits."""
        if pixels.dtype == np.uint8:
            return None
        stride = max(1, min(pixels.shape[:2]) // 64) | 1  # Odd, to meet every colour of a mosaic.
        sample = np.atleast_3d(pixels[::stride, ::stride])[..., :3]  # Alpha is not brightness.
        sample = sample[np.abs(sample) < 1e30]
        seen = np.percentile(sample.astype(float) if sample.size else 0, (0.5, 99.5))
        known = self._range
        # A range that is far off, as after a shutter frame, would blind the tracker for seconds.
        if known is None or np.abs(seen - known).max() > 2 * np.ptp(known):
            known = seen
        self._range = known + RANGE_RATE * (seen - known)
        return self._range


def _without_zstd(message: Any) -> Any:
    is_zstd = getattr(message, "format", "") == zstd_transport.FORMAT
    return zstd_transport.raw_image_of(message) if is_zstd else message


def _as_bgr(pixels: Array, deep_range: Array | None, to_bgr: Callable[[Array], Array]) -> Array:
    if deep_range is not None:
        low, high = deep_range.tolist()
        # The margin keeps detail in a small target that is hotter or colder than all the rest.
        margin = max(high - low, 1e-6 if pixels.dtype.kind == "f" else 1) / 8
        with np.errstate(all="ignore"):  # Floats may be NaN or infinite.
            stretched = pixels.astype(np.float32) - (low - margin)
            stretched *= 255 / (high - low + 2 * margin)
            pixels = np.fmin(np.fmax(stretched, 0), 255).astype(np.uint8)
    return to_bgr(np.ascontiguousarray(pixels))
