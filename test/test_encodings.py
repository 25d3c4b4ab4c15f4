import array
import gzip
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import box, frame, iou
from rig import detection
from sensor_msgs.msg import CompressedImage, Image

from deeptrack_ros import InputError
from deeptrack_ros.boxes import describe
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import box_of_detection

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
        ({"encoding": "8UC2"}, "unknown encoding '8UC2'"),
        ({"width": 0}, "0x240 image is too small"),
        ({"step": 100}, "step 100 is too short"),
        ({"data": b"123"}, "data has 3 bytes"),
        ({"encoding": "yuyv", "width": 319}, "even width"),
        ({"encoding": "nv12", "height": 239}, "even height"),
        ({"encoding": "nv12", "step": 320, "data": bytes(320 * 240)}, "needs 115200"),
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


def planar(image, encoding, padding=0, **changes):
    blue, green, red = image.transpose(2, 0, 1).astype(float)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    chroma = 128 + np.dstack([0.496 * (blue - luma), 0.627 * (red - luma)])
    if encoding != "nv24":
        chroma = cv2.resize(chroma, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    chroma = chroma[..., ::-1] if encoding == "nv21" else chroma
    first = message((16 + 0.859 * luma).round().astype(np.uint8), encoding, padding, **changes)
    padding *= 2 if encoding == "nv24" else 1
    first.data += message(chroma.round().astype(np.uint8), encoding, padding).data
    return first


def packed(pixels, format):
    suffix = next((f".{name}" for name in ("png", "tiff") if name in format), ".jpg")
    options = [cv2.IMWRITE_JPEG_QUALITY, 100] if suffix == ".jpg" else []
    return SimpleNamespace(format=format, data=cv2.imencode(suffix, pixels, options)[1].tobytes())


def zstd(pixels, encoding):
    raw = message(pixels, encoding)
    fields = struct.pack("<II?II", raw.height, raw.width, False, raw.step, len(encoding))
    return SimpleNamespace(format="zstd", data=fields + encoding.encode() + gzip.compress(raw.data))


def error_of(message, expected=BGR):
    return np.abs(ImageDecoder().picture(message).decode() - expected.astype(int)).mean()


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_planar_yuv_however_the_driver_counts_its_step(encoding):
    assert error_of(planar(BGR, encoding)) < 1.5
    assert error_of(planar(BGR, encoding, padding=6)) < 1.5
    for step in (640, len(planar(BGR, encoding).data) // 240):
        assert error_of(planar(BGR, encoding, step=step)) < 1.5


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("8SC1", (GREY.astype(int) - 128).astype("i1")),
        ("16SC", (GREY.astype(int) - 300).astype(">i2")),
        ("32FC1", np.where(GREY.max() == GREY, np.nan, 20 + GREY / 1000).astype("f4")),
        ("64FC3", np.dstack([GREY / 255] * 3)),
        ("bgra16", np.dstack([*[GREY.astype(int) * 4] * 3, GREY * 0 + 65535.0]).astype("u2")),
    ],
)
def test_every_type_of_value_is_stretched(encoding, values):
    decoded = ImageDecoder().picture(message(values, encoding)).decode()
    assert np.ptp(decoded) > 190
    assert np.corrcoef(decoded[..., 0].flat, GREY.flat)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("format", "pixels"),
    [
        ("bayer_rggb8; png compressed ", CASES["bayer_rggb8"]),
        ("bayer_gbrg8; jpeg compressed", CASES["bayer_gbrg8"]),
        ("bayer_rggb8; jpeg compressed bgr8", BGR),
        ("bayer_rggb8; png compressed", BGR),
        ("rgb8; jpeg compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", CASES["rgb8"]),
        ("rgb8; tiff compressed ", CASES["rgb8"]),
        ("bgr8; tiff compressed ", BGR),
        ("rgb8; jpeg", BGR),
        ("", BGR),
    ],
)
def test_the_format_says_what_a_compressed_image_holds(format, pixels):
    assert error_of(packed(pixels, format)) < 1


def test_other_transports_are_read_or_named():
    grey = packed(GREY, "bayer_rggb8; jpeg compressed mono8")
    assert error_of(grey, np.dstack([GREY] * 3)) < 1
    assert error_of(zstd(CASES["rgb8"], "rgb8")) == 0
    with pytest.raises(InputError, match="not an image of the zstd transport"):
        error_of(SimpleNamespace(format="zstd", data=b"short"))
    with pytest.raises(InputError, match="its format is 'h264'"):
        error_of(SimpleNamespace(format="h264", data=b"\0\0\0\1g"))


def test_a_jpeg_that_is_cut_short_is_refused():
    whole = packed(BGR, "jpeg").data
    with pytest.raises(InputError, match="not a readable"):
        error_of(SimpleNamespace(format="jpeg", data=whole[: len(whole) // 2]))


def sent(rig, kind, fields):
    fields = vars(fields) | {"data": array.array("B", fields.data)}
    return rig.answer_to(kind(header=rig.next_header(), **fields))


def test_the_node_tracks_planar_yuv_and_starts_on_a_turned_box(rig):
    rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    for number, encoding in enumerate(["nv21", "nv12", "nv24"] * 2):
        [found] = sent(rig, Image, planar(frame(number), encoding, is_bigendian=0))
        assert iou(box_of_detection(found), box(number)) > 0.7

    turned = detection(box(5))
    turned.bbox.center.theta = np.pi / 2
    turned.bbox.size_x, turned.bbox.size_y = turned.bbox.size_y, turned.bbox.size_x
    rig.send("deeptrack/init_detection", turned)
    [found] = rig.show(frame(5))
    assert (found.id, iou(box_of_detection(found), box(5)) > 0.8) == ("2", True)


def test_the_node_sees_a_compressed_mosaic_in_colour(rig):
    rig.start_tracker(image_transport="compressed")
    rig.open_camera("image/compressed", CompressedImage)
    drawn = rig.listen(Image, "deeptrack/debug_image")
    image = packed(CASES["bayer_rggb8"], "bayer_rggb8; png compressed ")
    rig.wait(lambda: sent(rig, CompressedImage, image) or drawn)
    below_caption = ImageDecoder().picture(drawn[0]).decode()[60:]
    assert np.abs(below_caption - BGR[60:].astype(int)).mean() < 1


@pytest.mark.parametrize(
    ("degrees", "size"), [(0, (100, 58)), (90, (58, 100)), (-180, (100, 58)), (30, (115.6, 100.2))]
)
def test_a_turned_box_gives_the_upright_one_around_it(degrees, size):
    turned = detection((10, 20, 100, 58))
    turned.bbox.center.theta = float(np.radians(degrees))
    upright = box_of_detection(turned)
    assert (*upright.centre, *upright.size) == pytest.approx((60, 49, *size), abs=0.1)
