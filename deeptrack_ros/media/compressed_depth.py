"""Depth in a CompressedImage: the compressedDepth transport's PNG and RVL, or a plain file."""

import struct
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.media.image_files import size_in_header, unpack
from deeptrack_ros.types import Array

# A code that has one value, then a and b of: metres = a / (stored - b).
HEADER = struct.Struct("<iff")
RVL_SIZE = struct.Struct("<II")
# Three bits to a nibble. No number in an RVL image of 8K needs more.
MOST_NIBBLES = 9
FILE_STARTS = (b"\x89PNG", b"II*\0", b"MM\0*", b"\xff\xd8")


def decode_depth(message: Any) -> Array:
    """What the raw image held: uint16 for 16UC1, or float32 for 32FC1 with NaN for no reading."""
    data, (encoding, _, codec) = bytes(message.data), message.format.lower().partition(";")
    if data.startswith(FILE_STARTS):  # The `compressed` transport, which has no header.
        return _from_file(data)
    if len(data) < HEADER.size + RVL_SIZE.size:
        raise InputError(f"its {len(data)} bytes are too few for compressed depth")
    payload = data[HEADER.size :]
    stored = _from_rvl(payload) if codec.split()[-1:] == ["rvl"] else _from_file(payload)
    if not encoding.startswith("32f"):
        return stored
    _, a, b = HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        metres = np.float32(a) / (stored.astype(np.float32) - np.float32(b))
    metres[stored == 0] = np.nan
    return metres


def _from_file(data: bytes) -> Array:
    size_in_header(data)
    values = unpack(data, cv2.IMREAD_UNCHANGED)
    if values.ndim != 2 or values.dtype not in (np.uint16, np.float32):
        raise InputError("the image holds no 16-bit or float depths; use compressedDepth")
    return values


def _from_rvl(data: bytes) -> Array:
    """Wilson's run-length code: a count of zeros, a count of depths, and their differences."""
    width, height = RVL_SIZE.unpack_from(data)
    check_image_size(width, height)
    left = width * height
    numbers = _rvl_numbers(data[RVL_SIZE.size :][: 4 * left + 4])
    damaged = InputError(f"its RVL code does not fill a {width}x{height} image")
    plain, starts, at = numbers.data, [], 0
    while left > 0 and at + 1 < len(plain) and (run := plain[at] + plain[at + 1]):
        starts.append(at)
        at, left = at + 2 + plain[at + 1], left - run
    if left or at > len(plain):
        raise damaged
    counts = np.add.outer(starts, (0, 1)).ravel()
    zigzag = np.delete(numbers[:at], counts)
    has_depth = np.repeat(np.tile([False, True], len(starts)), numbers[counts])
    depths = np.zeros(width * height, np.uint16)
    depths[has_depth] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=np.uint16)
    return depths.reshape(height, width)


def _rvl_numbers(data: bytes) -> Array:
    """Each nibble holds three bits, lowest first, and a flag that says that more follow."""
    octets = np.frombuffer(data, "<u4", len(data) // 4).astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], 1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths, numbers = np.diff(ends, prepend=-1), nibbles[ends].astype(np.int32)
    longer = np.arange(len(ends))
    for back in range(1, MOST_NIBBLES):
        longer = longer[lengths[longer] > back]
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
