"""The bytes of a JPEG, a PNG or another image file."""

import io
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.types import Array

FILE_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}


def is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES and not file.name.startswith(".")


def size_in_header(data: Any) -> Array:
    """Call this before `unpack`, since a few bytes can unpack to gigabytes."""
    from PIL import Image  # Launch files import this module, and run outside the venv.

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own limit is above ours.
            size = Image.open(io.BytesIO(data), formats=FILE_FORMATS).size
    except Image.DecompressionBombError:
        raise InputError("the image is far past the limit, 8K") from None
    except (OSError, ValueError):
        raise _unreadable(data) from None
    check_image_size(*size)
    return np.array(size, float)


def unpack(data: Any, flags: int) -> Array:
    """`flags` are those of `cv2.imdecode`."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise _unreadable(data)
    return pixels


def _unreadable(data: Any) -> InputError:
    return InputError(f"its {len(data)} bytes are not a readable JPEG, PNG or other image")
