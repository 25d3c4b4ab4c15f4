"""The encodings of sensor_msgs/Image, as `image_encodings.hpp` lists them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.types import Array


class Layout(NamedTuple):
    channels: int
    kind: str
    """NumPy's name for the type of one value."""
    to_bgr: Callable[[Array], Array]
    """Takes 8-bit values."""
    planes: float = 1
    """Rows of data for each row of the image. Above 1, rows of chroma follow those of luma."""


def _opencv(code: int) -> Callable[[Array], Array]:
    return partial(cv2.cvtColor, code=code)


def _nv24_to_bgr(rows: Array) -> Array:
    """BT.601 with limited range, which OpenCV takes the other YUV encodings to be."""
    luma, chroma = np.split(rows, [len(rows) // 3])
    matrix = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
    yuv = np.dstack([luma, chroma.reshape(*luma.shape[:2], 2)])
    return cv2.transform(yuv, np.c_[matrix, -matrix @ (16, 128, 128)])


_FAMILIES: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "bgr": (3, np.asarray),
    "rgb": (3, _opencv(cv2.COLOR_RGB2BGR)),
    "bgra": (4, _opencv(cv2.COLOR_BGRA2BGR)),
    "rgba": (4, _opencv(cv2.COLOR_RGBA2BGR)),
    "mono": (1, _opencv(cv2.COLOR_GRAY2BGR)),
    # ROS names a mosaic by its first 2x2 block, and OpenCV by the block one pixel further in.
    "bayer_rggb": (1, _opencv(cv2.COLOR_BayerBG2BGR)),
    "bayer_bggr": (1, _opencv(cv2.COLOR_BayerRG2BGR)),
    "bayer_gbrg": (1, _opencv(cv2.COLOR_BayerGR2BGR)),
    "bayer_grbg": (1, _opencv(cv2.COLOR_BayerGB2BGR)),
}
_KINDS = {"8u": "u1", "8s": "i1", "16u": "u2", "16s": "i2", "32s": "i4", "32f": "f4", "64f": "f8"}

LAYOUTS = {
    f"{family}{bits}": Layout(channels, f"u{bits // 8}", to_bgr)
    for family, (channels, to_bgr) in _FAMILIES.items()
    for bits in (8, 16)
}
LAYOUTS |= {
    f"{name}c{count}": LAYOUTS[like]._replace(kind=kind)
    for name, kind in _KINDS.items()
    for count, like in {"": "mono8", "1": "mono8", "3": "bgr8", "4": "bgra8"}.items()
}
LAYOUTS |= dict.fromkeys(["yuv422", "uyvy"], Layout(2, "u1", _opencv(cv2.COLOR_YUV2BGR_UYVY)))
LAYOUTS |= dict.fromkeys(["yuv422_yuy2", "yuyv"], Layout(2, "u1", _opencv(cv2.COLOR_YUV2BGR_YUY2)))
LAYOUTS |= {
    "nv12": Layout(1, "u1", _opencv(cv2.COLOR_YUV2BGR_NV12), planes=1.5),
    "nv21": Layout(1, "u1", _opencv(cv2.COLOR_YUV2BGR_NV21), planes=1.5),
    "nv24": Layout(1, "u1", _nv24_to_bgr, planes=3),
}


def layout_of(encoding: str) -> Layout:
    if encoding.lower() not in LAYOUTS:
        raise InputError(
            f"unknown encoding {encoding[:40]!r}; the colour, mono, Bayer and YUV encodings of "
            "sensor_msgs are read, and OpenCV's types with 1, 3 or 4 channels"
        )
    return LAYOUTS[encoding.lower()]


def pixels_of(message: Any) -> Array:
    """The values of anything that has the fields of an Image: rows x width x channels."""
    width, height, step, encoding = message.width, message.height, message.step, message.encoding
    channels, kind, _, planes = layout_of(encoding)
    check_image_size(width, height)
    if width % 2 and (channels == 2 or planes == 1.5):
        raise InputError(f"a {encoding} image needs an even width, not {width}")
    if height % 2 and planes == 1.5:
        raise InputError(f"a {encoding} image needs an even height, not {height}")
    value = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel, rows = channels * value.itemsize, round(height * planes)
    if planes > 1 and len(message.data) < step * rows and step in (planes * width, 2 * width):
        step = width  # Such a driver counts chroma into `step`, as if the planes were one.
    if step < width * pixel:
        raise InputError(f"step {step} is too short for {width} px of {encoding}")
    if len(message.data) < step * rows:
        raise InputError(f"data has {len(message.data)} bytes, but the image needs {step * rows}")
    if planes == 3:  # A row of chroma is twice as long, and is padded only at its end.
        luma = np.ndarray((height, width), value, message.data, 0, (step, 1))
        chroma = np.ndarray((height, 2 * width), value, message.data, step * height, (2 * step, 1))
        return np.vstack([luma, chroma.reshape(-1, width)])[..., None]
    return np.ndarray(
        (rows, width, channels), value, message.data, 0, (step, pixel, value.itemsize)
    )
