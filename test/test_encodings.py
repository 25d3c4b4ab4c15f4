from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import frame

from deeptrack_ros import InputError
from deeptrack_ros.media.encodings import ImageDecoder

BGR = cv2.GaussianBlur(frame(100), (0, 0), 2)
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)


def message(pixels, encoding, padding=0, **changes):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    height, width = pixels.shape[:2]
    fields = {"encoding": encoding, "width": width, "height": height, "step": rows.shape[1]}
    fields |= {"is_bigendian": pixels.dtype.byteorder == ">", "data": rows.tobytes()}
    return SimpleNamespace(**fields | changes)


def mosaic(image, order):
    pixels = np.empty_like(image[..., 0])
    for (row, column), colour in zip(np.ndindex(2, 2), order, strict=True):
        pixels[row::2, column::2] = image[row::2, column::2, "bgr".index(colour)]
    return pixels


def uyvy(image):
    blue, green, red = image.transpose(2, 0, 1).astype(float)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    chroma = 128 + 0.496 * (blue - luma)
    chroma[:, 1::2] = 128 + 0.627 * (red - luma)[:, 1::2]
    return np.dstack([chroma, 16 + 0.859 * luma]).round().astype(np.uint8)


def encodings_of(image):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return {
        **dict.fromkeys(["bgr8", "8UC3"], image),
        "rgb8": image[..., ::-1],
        "bgra8": np.dstack([image, grey]),
        "rgba8": np.dstack([image[..., ::-1], grey]),
        **dict.fromkeys(["mono8", "8UC1"], grey),
        **{f"bayer_{order}8": mosaic(image, order) for order in ("rggb", "bggr", "gbrg", "grbg")},
        **dict.fromkeys(["yuv422", "uyvy"], uyvy(image)),
        **dict.fromkeys(["yuv422_yuy2", "yuyv"], uyvy(image)[..., ::-1]),
    }


CASES = encodings_of(BGR)


@pytest.mark.parametrize("padding", [0, 1])
@pytest.mark.parametrize("encoding", CASES)
def test_every_encoding_gives_the_plain_image(encoding, padding):
    decoded = ImageDecoder().picture(message(CASES[encoding], encoding, padding)).decode()
    expected = np.dstack([GREY] * 3) if encoding in ("mono8", "8UC1") else BGR
    assert np.abs(decoded - expected.astype(int)).mean() < 1


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_a_thermal_range_is_stretched_and_does_not_flicker(dtype):
    decoder, counts = ImageDecoder(), 7900 + 2 * GREY.astype(int)
    calm = decoder.picture(message(counts.astype(dtype), "mono16", padding=1)).decode()
    counts[:40, :40] = 8600
    with_hot_spot = decoder.picture(message(counts.astype(dtype), "mono16")).decode()
    assert np.ptp(calm) > 190
    assert np.corrcoef(calm[..., 0].flat, GREY.flat)[0, 1] > 0.99
    assert np.abs(with_hot_spot[40:] - calm[40:].astype(int)).max() < 10


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"encoding": "32FC1"}, "unknown encoding '32FC1'"),
        ({"width": 0}, "0x240 image is too small"),
        ({"step": 100}, "step 100 is too short"),
        ({"data": b"123"}, "data has 3 bytes"),
        ({"encoding": "yuyv", "width": 319}, "even width"),
    ],
)
def test_a_bad_message_names_its_fault(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        ImageDecoder().picture(SimpleNamespace(**vars(message(BGR, "bgr8")) | changes)).decode()


def test_compressed_images():
    assert (ImageDecoder().file(cv2.imencode(".png", BGR)[1].tobytes()) == BGR).all()
    for broken in (b"", b"\xff\xd8\xff nonsense"):
        with pytest.raises(InputError, match="not a readable"):
            ImageDecoder().file(broken)
