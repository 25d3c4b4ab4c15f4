"""Turns the payload of a ROS image message into a BGR frame. Needs no ROS."""

from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.ranging import Depths
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.media.compressed_depth import decode_depth
from deeptrack_ros.media.image_files import size_in_header, unpack
from deeptrack_ros.types import Array, Picture

# How quickly the range of a 16-bit stream follows the scene. Slow, so that it does not flicker.
RANGE_RATE = 0.02


class Layout(NamedTuple):
    channels: int
    bytes_per_value: int
    to_bgr: int | None


_FAMILIES = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # ROS names a mosaic by its first 2x2 block, and OpenCV by the block one pixel further in.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
LAYOUTS = {
    f"{family}{bits}": Layout(channels, bits // 8, to_bgr)
    for family, (channels, to_bgr) in _FAMILIES.items()
    for bits in (8, 16)
}
LAYOUTS |= {
    f"{bits}uc{_FAMILIES[family][0]}": LAYOUTS[f"{family}{bits}"]
    for family in ("mono", "bgr", "bgra")
    for bits in (8, 16)
}
LAYOUTS |= dict.fromkeys(["yuv422", "uyvy"], Layout(2, 1, cv2.COLOR_YUV2BGR_UYVY))
LAYOUTS |= dict.fromkeys(["yuv422_yuy2", "yuyv"], Layout(2, 1, cv2.COLOR_YUV2BGR_YUY2))


# For each depth encoding: a value's type, and the metres in one unit (REP 118).
DEPTHS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}


def depths_of(message: Any) -> Depths:
    """Of anything that has the fields of an Image or a CompressedImage."""
    if hasattr(message, "format"):
        values = decode_depth(message)
        return Depths(values, DEPTHS["16uc1" if values.dtype == np.uint16 else "32fc1"][1])
    if message.encoding.lower() not in DEPTHS:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding[:40]!r}")
    kind, metres = DEPTHS[message.encoding.lower()]
    return Depths(_pixels_of(message, kind, channels=1)[..., 0], metres)


class ImageDecoder:
    """Decodes one stream of images. It remembers the range of a 16-bit stream."""

    def __init__(self) -> None:
        self._range: Array | None = None

    def picture(self, message: Any) -> Picture:
        """Check anything that has the fields of an Image or a CompressedImage."""
        if hasattr(message, "format"):
            size = size_in_header(message.data)
            flags = cv2.IMREAD_IGNORE_ORIENTATION
            return Picture(size, len(message.data), partial(self._unpack, message.data, flags))
        layout = LAYOUTS.get(message.encoding.lower())
        if layout is None:
            known = ", ".join(LAYOUTS)
            raise InputError(f"unknown encoding {message.encoding[:40]!r}; known: {known}")
        pixels = _pixels_of(message, f"u{layout.bytes_per_value}", layout.channels)
        if layout.channels == 2 and message.width % 2:
            raise InputError(f"a {message.encoding} image needs an even width, not {message.width}")
        size = np.array([message.width, message.height], float)
        decode = partial(_as_bgr, pixels, self._follow_range(pixels), layout.to_bgr)
        return Picture(size, len(message.data), decode)

    def file(self, data: Any) -> Array:
        """Decode the bytes of a JPEG, a PNG or another image file."""
        size_in_header(data)
        return self._unpack(data, 0)

    def _unpack(self, data: Any, flags: int) -> Array:
        pixels = unpack(data, flags | cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        return _as_bgr(pixels, self._follow_range(pixels), None)

    def _follow_range(self, pixels: Array) -> Array | None:
        """The values to stretch over 0 to 255: a thermal camera uses a sliver of its 16 bits."""
        if pixels.dtype == np.uint8:
            return None
        stride = max(1, min(pixels.shape[:2]) // 64) | 1  # Odd, to meet every colour of a mosaic.
        seen = np.percentile(pixels[::stride, ::stride], (0.5, 99.5))
        known = self._range
        # A range that is far off, as after a shutter frame, would blind the tracker for seconds.
        if known is None or np.abs(seen - known).max() > 2 * np.ptp(known):
            known = seen
        self._range = known + RANGE_RATE * (seen - known)
        return self._range


def _pixels_of(message: Any, kind: str, channels: int) -> Array:
    width, height, step = message.width, message.height, message.step
    check_image_size(width, height)
    value = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel = channels * value.itemsize
    if step < width * pixel:
        raise InputError(f"step {step} is too short for {width} px of {message.encoding}")
    if len(message.data) < step * height:
        raise InputError(
            f"data has {len(message.data)} bytes, but step x height is {step * height}"
        )
    return np.ndarray(
        (height, width, channels), value, message.data, 0, (step, pixel, value.itemsize)
    )


def _as_bgr(pixels: Array, deep_range: Array | None, conversion: int | None) -> Array:
    if deep_range is not None:
        low, high = deep_range.tolist()
        # The margin keeps detail in a small target that is hotter or colder than all the rest.
        margin = max(high - low, 1) / 8
        stretched = (pixels.astype(np.float32) - (low - margin)) * (255 / (high - low + 2 * margin))
        pixels = stretched.clip(0, 255).astype(np.uint8)
    pixels = np.ascontiguousarray(pixels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
