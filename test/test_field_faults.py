"""What cameras really send, through the real node; and seeded properties of the parts under it."""

import array
import resource
import struct
import subprocess
import sys
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import box, frame, iou
from rclpy.serialization import serialize_message
from rig import detection, header_at, raw_image
from sensor_msgs.msg import CompressedImage
from test_encodings import encodings_of, message
from vision_msgs.msg import Detection2D

from deeptrack_ros import InputError
from deeptrack_ros.boxes import describe
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.media.raw_images import LAYOUTS


def png_claiming(width, height):
    """A few bytes whose header promises that many pixels."""
    data = bytearray(cv2.imencode(".png", np.zeros((2, 2, 3), np.uint8))[1])
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def assert_found(detections, truth, least=0.6):
    [found] = detections
    assert iou(box_of_detection(found), truth) > least
    return found


def test_every_encoding_gives_the_same_track_with_padded_rows_too(rig):
    rig.start_tracker()
    rig.open_camera()

    def thermal(pixels, kind):
        return (7900 + 2 * encodings_of(pixels)["mono8"].astype(int)).astype(kind)

    streams = [
        (name, lambda p, name=name: encodings_of(p)[name]) for name in encodings_of(frame(0))
    ]
    streams += [("mono16", lambda p: thermal(p, "<u2")), ("mono16", lambda p: thermal(p, ">u2"))]
    for padding, (encoding, convert) in enumerate(streams):
        for number in range(0, 12, 2):
            fields = message(convert(frame(number)), encoding, padding)
            image = raw_image(frame(0), encoding, rig.next_header())
            image.step, image.is_bigendian = fields.step, int(fields.is_bigendian)
            image.data = array.array("B", fields.data)
            found = rig.answer_to(image)
            if number == 0:
                rig.choose(box(0))
        assert_found(found, box(10), least=0.75)


def test_odd_stamps_resolutions_and_boxes(rig):
    node = rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    first, second, zero = rig.next_header(), rig.next_header(), header_at(0)
    for number, header in enumerate([first, second, first, first, zero, zero, second]):
        assert_found(rig.show(frame(number), header), box(number))
    assert rig.log.count("stamps went") == 1
    assert (
        assert_found(rig.show(cv2.resize(frame(7), (640, 360))), box(7) * (2, 1.5, 2, 1.5)).id
        == "1"
    )

    large = cv2.resize(frame(7), (640, 480))
    rig.show(large)
    for odd, clipped in [
        ((-20, 40, 90, 80), (0, 40, 70, 80)),
        ((20, 150, 600, 8), None),
        ((92, 236, 6, 6), None),
        ((0, 0, 640, 480), None),
    ]:
        rig.choose(odd)
        assert_found([rig.show(large) for _ in range(5)][-1], clipped or odd, least=0.5)
    rig.assert_stops_cleanly(node)


def test_png_corrupt_and_oversized_images_under_a_memory_cap(rig):
    node = rig.start_tracker(image_transport="compressed", initial_roi=describe(box(0)))
    rig.open_camera("image/compressed", CompressedImage)

    def packed(data):
        return CompressedImage(header=rig.next_header(), data=array.array("B", bytes(data)))

    assert_found(rig.answer_to(packed(cv2.imencode(".png", frame(0))[1])), box(0))
    with open(f"/proc/{node.pid}/statm") as file:
        cap = int(file.read().split()[0]) * resource.getpagesize() + (300 << 20)
    resource.prlimit(node.pid, resource.RLIMIT_AS, (cap, cap))
    for data, complaint in [
        (b"\xff\xd8\xff nonsense", "12 bytes are not a readable"),
        (png_claiming(500, 500), "bytes are not a readable"),
        (png_claiming(12000, 12000), "12000x12000 image is past the limit"),
        (png_claiming(60000, 60000), "far past the limit"),
    ]:
        rig.send("image/compressed", packed(data))
        assert complaint in rig.log
    assert assert_found(rig.show(frame(1)), box(1)).id == "1"
    rig.assert_stops_cleanly(node)


def test_any_image_message_is_decoded_rightly_or_refused_with_a_reason():
    random, outcomes = np.random.default_rng(0), []
    names = [name for name in LAYOUTS if LAYOUTS[name].planes == 1] + ["BGR8", "", "8UC2"]
    for _ in range(3000):
        encoding = names[random.integers(len(names))]
        width, height = random.choice([0, 1, 2, 3, 8, 15, 16, 17, 2**31], 2).tolist()
        layout = LAYOUTS.get(encoding.lower(), LAYOUTS["bgr8"])
        row = width * layout.channels * np.dtype(layout.kind).itemsize
        step = max(row + int(random.choice([-1, 0, 0, 1, 7])), 0)
        length = min(max(step * height + int(random.choice([-1, 0, 0, 5])), 0), 5000)
        fields = {"encoding": encoding, "width": width, "height": height}
        fields["is_bigendian"], data = int(random.integers(2)), random.bytes(length)
        try:
            image = ImageDecoder().picture(SimpleNamespace(**fields, step=step, data=data)).decode()
        except InputError as error:
            outcomes.append(str(error))
            continue
        tight = b"".join(data[top : top + row] for top in range(0, step * height, step))
        expected = ImageDecoder().picture(SimpleNamespace(**fields, step=row, data=tight)).decode()
        assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)
        assert (image == expected).all()
        outcomes.append("decoded")
    assert outcomes.count("decoded") > 500
    assert all(outcomes)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".ppm"])
def test_any_damage_to_a_compressed_image_gives_a_frame_or_a_reason(suffix):
    random, refused = np.random.default_rng(1), 0
    for count in random.integers(4, size=200):
        data = cv2.imencode(suffix, frame(0)[:24, :32])[1].ravel()
        data[random.integers(min(len(data), 200), size=count)] = random.integers(256, size=count)
        damaged = SimpleNamespace(
            format="", data=data[: random.choice([5, 60, len(data)])].tobytes()
        )
        try:
            picture = ImageDecoder().picture(damaged)
            assert picture.decode().shape == (*picture.size[::-1], 3)
        except InputError:
            refused += 1
    assert 0 < refused < 200


def test_any_box_on_any_frames_gives_bounded_estimates_or_a_refusal(any_tracker):
    random, followed = np.random.default_rng(2), 0
    for _ in range(25):
        width, height = random.choice([2, 16, 16, 97, 320], 2).tolist()
        noise = random.integers(0, 256, (height, width, 3), np.uint8)
        kinds = [noise, noise // 128 * 255, *(np.full_like(noise, v) for v in (0, 90, 255))]
        corner, size = random.uniform(-0.3, 0.9, 2), np.exp(random.uniform(-3, 1, 2))
        try:
            any_tracker.init(kinds[random.integers(5)], np.r_[corner, size] * ((width, height) * 2))
        except InputError:
            continue
        followed += 1
        for stamp in np.cumsum(random.choice([0, 0.001, 0.03, 5], 6)):
            estimate = any_tracker.update(kinds[random.integers(5)], stamp)
            assert np.isfinite([*estimate.box, *estimate.velocity, *estimate.covariance.flat]).all()
            assert 0 <= estimate.score <= 1
            assert ((estimate.box.centre >= 0) & (estimate.box.centre <= (width, height))).all()
            assert ((estimate.box.size > 0) & (estimate.box.size <= (width, height))).all()
    assert followed > 8


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--particles=1000000000", "from 1 to 10000"),
        ("--max-targets=1000000", "from 1 to 64"),
        ("--history-megabytes=1000000", "from 1 to 8192"),
        ("--seed=0", "12000x12000 image is past the limit"),
    ],
)
def test_the_command_refuses_what_is_past_a_limit_before_it_loads_anything(
    tmp_path, option, complaint
):
    (tmp_path / "1.png").write_bytes(png_claiming(12000, 12000))
    source = str(tmp_path) if "image" in complaint else "demo"
    program = (
        "import sys; from deeptrack_ros.cli.main import main;"
        f"main(['track', {source!r}, '--roi=1,1,9,9', {option!r}]);"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert complaint in done.stderr


def test_text_that_is_not_utf8_and_bytes_that_are_no_message(rig):
    node = rig.start_tracker()
    rig.open_camera()
    rig.show(frame(0))
    boxes = rig.publisher(Detection2D, "deeptrack/init_detection")
    data = serialize_message(detection(box(0), id="QQ"))
    boxes.publish(data[:30])
    rig.camera.publish(serialize_message(rig.message_of(frame(0)))[:60])
    boxes.publish(data.replace(b"QQ", b"\xff\xfe"))
    rig.wait(lambda: "following target" in rig.log or node.poll() is not None)
    assert assert_found(rig.show(frame(1)), box(1)).id == "\ufffd\ufffd"
    rig.assert_stops_cleanly(node)
