"""Turns the payload of a ROS image message into a BGR frame. Needs no ROS."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Array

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


class ImageDecoder:
    """Decodes one stream of images. It remembers the range of a 16-bit stream."""

    def __init__(self) -> None:
        self._range: Array | None = None

    def raw(self, message: Any) -> Array:
        """Decode anything that has the fields of a sensor_msgs/Image."""
        width, height, step = message.width, message.height, message.step
        layout = LAYOUTS.get(message.encoding.lower())
        if layout is None:
            raise InputError(f"unknown encoding {message.encoding!r}; known: {', '.join(LAYOUTS)}")
        if width < 2 or height < 2:
            raise InputError(f"a {width}x{height} image is too small to hold a target")
        if layout.channels == 2 and width % 2:
            raise InputError(f"a {message.encoding} image needs an even width, not {width}")
        pixel = layout.channels * layout.bytes_per_value
        if step < width * pixel:
            raise InputError(f"step {step} is too short for {width} px of {message.encoding}")
        if len(message.data) < step * height:
            raise InputError(
                f"data has {len(message.data)} bytes, but step x height is {step * height}"
            )
        pixels: Array = np.ndarray(
            (height, width, layout.channels),
            f"{'>' if message.is_bigendian else '<'}u{layout.bytes_per_value}",
            message.data,
            strides=(step, pixel, layout.bytes_per_value),
        )
        pixels = np.ascontiguousarray(self._as_bytes(pixels))
        return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)

    def compressed(self, data: Any) -> Array:
        """Decode the bytes of a JPEG, a PNG or another image file."""
        try:
            pixels = cv2.imdecode(
                np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
            )
        except cv2.error:
            pixels = None
        if pixels is None:
            raise InputError(f"its {len(data)} bytes are not a readable JPEG, PNG or other image")
        return self._as_bytes(pixels)

    def _as_bytes(self, pixels: Array) -> Array:
        """Stretch deep pixels over 0 to 255: a thermal camera uses a sliver of its 16 bits."""
        if pixels.dtype == np.uint8:
            return pixels
        stride = max(1, min(pixels.shape[:2]) // 64) | 1  # Odd, to meet every colour of a mosaic.
        seen = np.percentile(pixels[::stride, ::stride], (0.5, 99.5))
        known = self._range
        # A range that is far off, as after a shutter frame, would blind the tracker for seconds.
        if known is None or np.abs(seen - known).max() > 2 * np.ptp(known):
            known = seen
        low, high = self._range = known + RANGE_RATE * (seen - known)
        # The margin keeps detail in a small target that is hotter or colder than all the rest.
        margin = max(high - low, 1) / 8
        gain = 255 / (high - low + 2 * margin)
        stretched = (pixels.astype(np.float32) - float(low - margin)) * float(gain)
        return stretched.clip(0, 255).astype(np.uint8)
