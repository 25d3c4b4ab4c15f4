"""Depth that is not what the node needs gives no position, and a reason."""

import itertools

import cv2
import numpy as np
import pytest
from depth_making import compressed_depth
from geometry_msgs.msg import TransformStamped
from rig import header_at, raw_image
from sensor_msgs.msg import CompressedImage
from test_operating import set_parameter
from test_spatial import SIZE, box_at, info, rgbd, xyz
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

from deeptrack_ros import Box, Estimate, InputError, State
from deeptrack_ros.boxes import describe
from deeptrack_ros.geometry.lens import Lens
from deeptrack_ros.geometry.ranging import Depths, Mask, Rangefinder
from deeptrack_ros.ros.messages import LATCHED

POINT = np.array([0.2, 0.4, 2.5])
COLOUR, DEPTH = rgbd(POINT)
BOX = Box(110, 70, 100, 100)


def transform(parent, child, translation=(0, 0, 0), quaternion=(0, 0, 0, 1), stamp=0):
    message = TransformStamped(header=header_at(stamp, parent), child_frame_id=child)
    t, q = message.transform.translation, message.transform.rotation
    t.x, t.y, t.z, q.x, q.y, q.z, q.w = map(float, (*translation, *quaternion))
    return message


class RgbdCamera:
    """At 5 Hz by its stamps, so that what has to last some seconds takes few frames."""

    def __init__(self, rig, *arguments):
        self.rig, self._numbers = rig, itertools.count()
        rig.start_tracker(*arguments, initial_roi=describe(box_at(POINT)))
        self.found = rig.listen(Detection3DArray, "deeptrack/detections_3d")
        rig.open_camera()
        rig.send("camera_info", info())

    def step(self, depth=DEPTH, frame_id="eye", lag=0, pack=None, topic="depth"):
        n = next(self._numbers)
        if depth is not None:
            pixels, header = depth.astype("f4"), header_at(100 + n / 5 - lag, frame_id)
            pixels[0, 0] = n
            self.rig.send(topic, (pack or raw_image)(pixels, "32FC1", header))
        self.rig.show(cv2.add(COLOUR, n % 2), header_at(100 + n / 5))

    def refuses(self, words, **how):
        self.step(**how)
        first = self.rig.arrays[-1].header.stamp
        self.rig.explains(words, lambda: self.step(**how))
        stamps = [array.header.stamp for array in self.found]
        assert all((s.sec, s.nanosec) < (first.sec, first.nanosec) for s in stamps)

    def ranges(self, truth=POINT, **how):
        self.found.clear()
        self.rig.wait(lambda: self.step(**how) or self.found)
        [target] = self.found[-1].detections
        assert xyz(target.bbox.center.position) == pytest.approx(truth, abs=0.06)


def test_depth_must_be_registered_in_step_and_in_a_possible_unit(rig):
    camera = RgbdCamera(rig)
    wide = cv2.copyMakeBorder(DEPTH, 0, 0, 52, 52, cv2.BORDER_REPLICATE)
    camera.refuses("its frame_id is 'ir', and the image's is 'eye'", depth=wide, frame_id="ir")
    camera.refuses("depth is 424x240, so it is not registered to the 320x240 image", depth=wide)

    links = [("eye", (0, 0, 1)), ("aligned", (0, 0, 1)), ("ir", (0.015, 0, 1))]
    static = rig.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(TFMessage(transforms=[transform("base", *link) for link in links]))
    camera.refuses("which TF shows 15 mm and 0.0 degrees apart", frame_id="ir")
    camera.ranges(frame_id="aligned")

    camera.refuses("the newest depth image is 0.100 s behind", lag=0.1)
    camera.refuses("no new depth image has come", depth=None)
    camera.refuses("if the unit is wrong, set depth_scale", depth=1000 * DEPTH)
    assert set_parameter(rig, "depth_scale", 0.001).successful
    camera.ranges(depth=1000 * DEPTH)

    rig.send("camera_info", info(header=header_at(0, "ir")))
    camera.refuses("the calibration is another camera's", depth=1000 * DEPTH)


def test_compressed_depth_and_a_thin_target(rig):
    def pack(pixels, encoding, header):
        return compressed_depth((1000 * pixels).astype("u2"), header=header)

    camera = RgbdCamera(rig, "-r", "depth:=range/compressedDepth")
    rig.node.create_publisher(CompressedImage, "range/compressedDepth", 10)
    rig.wait(lambda: "as reliable sensor_msgs/msg/CompressedImage" in rig.log)
    x, y, w, h = (round(value) for value in box_at(POINT))
    thin = np.full_like(DEPTH, 6.0)
    thin[y : y + h, x + w // 2 - 2 : x + w // 2 + 2] = POINT[2]
    for depth in (thin, DEPTH):
        camera.ranges(depth=depth, pack=pack, topic="range/compressedDepth")


def range_of(depth, finder=None, time=0.0, mask=None):
    estimate = Estimate(BOX, 1.0, State.TRACKING, np.zeros(2), np.eye(2))
    arguments = estimate, SIZE, Depths(depth, 1.0), Lens(info(), False), time, mask
    try:
        return (finder or Rangefinder()).locate(*arguments).point[2]
    except InputError:
        return None


def test_any_thin_target_gets_its_own_range_or_none():
    random, ranged = np.random.default_rng(0), 0
    for _ in range(60):
        wall, shape = random.uniform(2.4, 8), np.zeros((240, 320), np.uint8)
        ends = random.uniform(-45, 45, 2) * random.choice([1, 3])
        ends *= max(1, 40 / np.abs(ends).max())
        start, end = (np.rint(BOX.centre + side * ends).astype(int).tolist() for side in (-1, 1))
        cv2.line(shape, start, end, 1, int(random.integers(6, 16)))
        depth = np.where(shape, 2.0, wall) * (1 + random.normal(0, 0.005, shape.shape))
        depth[random.random(shape.shape) < random.choice([0, 0.2])] = 0
        finder = Rangefinder()
        first, second = (range_of(depth, finder, time) for time in (0, 0.1))
        assert [first, second] in ([None, None], pytest.approx([2, 2], rel=0.02))
        ranged += first is not None
    assert ranged > 20


def test_a_thin_target_that_returns_no_depth_does_not_get_the_walls():
    depth = np.full((240, 320), 5.0)
    depth[70:170, 156:164] = 0
    assert range_of(depth) is None


def test_a_mask_chooses_the_depths():
    depth, mask = np.full((240, 320), 5.0), np.zeros((40, 40), np.float32)
    depth[:, 155:165], mask[:, 19:21] = 2.0, 0.9  # A pole that goes on outside its box.
    region = Box(60, 20, 200, 200)
    depth[80:160, 115:150] = 1.0  # Something else, wholly inside the box.
    assert range_of(depth) == pytest.approx(1)
    assert range_of(depth, mask=Mask(mask, region)) == pytest.approx(2)
    assert range_of(depth, mask=Mask(0 * mask, region)) == pytest.approx(1)
