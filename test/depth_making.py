"""Depth images as the compressedDepth transport sends them."""

import array
import itertools
import struct

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header


def rvl(values):
    numbers, previous, runs = [], 0, itertools.groupby(values.ravel().tolist(), bool)
    runs = [[]] * bool(values.flat[0]) + [list(run) for _, run in runs]
    for zeros, depths in itertools.zip_longest(runs[::2], runs[1::2], fillvalue=[]):
        numbers += [len(zeros), len(depths)]
        for depth in depths:
            step, previous = depth - previous, depth
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
    digits = ""
    for number in numbers:
        *low, last = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(last)
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)


def compressed_depth(values, codec="png", header=None):
    """`values` are uint16 millimetres or float32 metres. Humble leaves `codec` empty for PNG."""
    encoding, a, b = "16UC1", 0.0, 0.0
    if values.dtype == np.float32:
        encoding, a, b = "32FC1", 10100.0, 1 - 10100.0 / 10
        values = np.where(values < 10, a / values + b, 0).astype(np.uint16)
    payload = rvl(values) if codec == "rvl" else cv2.imencode(".png", values)[1].tobytes()
    return CompressedImage(
        header=header or Header(),
        format=f"{encoding}; compressedDepth {codec}".strip(),
        data=array.array("B", struct.pack("<iff", 0, a, b) + payload),
    )
