import struct
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from depth_making import compressed_depth

from deeptrack_ros import InputError
from deeptrack_ros.media.compressed_depth import decode_depth


def millimetres(seed, holes=0.3):
    random = np.random.default_rng(seed)
    values = random.integers(300, 9000, (12, 17), np.uint16)
    return np.where(random.random(values.shape) < holes, 0, values).astype(np.uint16)


@pytest.mark.parametrize("holes", [0, 0.3, 1])
@pytest.mark.parametrize("codec", ["", "png", "rvl"])
def test_millimetres_come_back_exactly_and_metres_closely(codec, holes):
    values = millimetres(0, holes)
    assert (decode_depth(compressed_depth(values, codec)) == values).all()
    metres = np.where(values, values / 1000, np.nan).astype(np.float32)
    decoded = decode_depth(compressed_depth(metres, codec))
    assert decoded.dtype == np.float32
    np.testing.assert_allclose(decoded, metres, rtol=1e-3)


def test_rvl_worked_out_on_paper():
    # 1 zero, 3 depths: +9 (18 is 2 and 2 in octal), -1, +0.
    data = struct.pack("<iffIII", 0, 0, 0, 2, 2, 0x13A21000)
    message = SimpleNamespace(format="16UC1; compressedDepth rvl", data=data)
    assert decode_depth(message).tolist() == [[0, 9], [8, 8]]


def test_the_compressed_transport_holds_depth_only_without_loss():
    def packed(suffix, values):
        data = cv2.imencode(suffix, values)[1].tobytes()
        return SimpleNamespace(format=f"16UC1; {suffix[1:]} compressed ", data=data)

    assert (decode_depth(packed(".png", millimetres(0))) == millimetres(0)).all()
    with pytest.raises(InputError, match="use compressedDepth"):
        decode_depth(packed(".jpg", millimetres(0).astype(np.uint8)))


def test_damaged_rvl_is_refused_or_keeps_its_size():
    random, whole = np.random.default_rng(0), compressed_depth(millimetres(1), "rvl")
    for length in range(0, len(whole.data) - 4, 7):
        with pytest.raises(InputError):
            decode_depth(SimpleNamespace(format=whole.format, data=whole.data[:length]))
    for _ in range(200):
        data = np.array(whole.data, np.uint8)
        data[random.integers(20, len(data), 3)] = random.integers(256, size=3)
        with suppress(InputError):
            assert decode_depth(SimpleNamespace(format=whole.format, data=data)).shape == (12, 17)
