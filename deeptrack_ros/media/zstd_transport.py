"""The `zstd` image transport: an Image's fields, then its data, which is in fact gzip."""

import struct
import zlib
from types import SimpleNamespace
from typing import Any

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import LONGEST_SIDE, check_image_size

FORMAT = "zstd"
HEADER = struct.Struct("<II?II")
# Four channels of 16 bits.
LONGEST_STEP = 8 * LONGEST_SIDE


def raw_image_of(message: Any) -> SimpleNamespace:
    data = bytes(message.data)
    try:
        height, width, is_bigendian, step, length = HEADER.unpack_from(data)
        check_image_size(width, height)
        start = HEADER.size + length
        most = max(1, min(step, LONGEST_STEP) * height * 3)  # NV24 has three planes.
        return SimpleNamespace(
            width=width,
            height=height,
            step=step,
            is_bigendian=is_bigendian,
            encoding=data[HEADER.size : start].decode(errors="replace"),
            data=zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(data[start:], most),
        )
    except (struct.error, zlib.error) as error:
        raise InputError(f"it is not an image of the zstd transport ({error})") from None
