"""Bearing and 3D positions, on scenes whose geometry is known."""

import re

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Vector3Stamped
from helpers import frame, with_robots
from rig import Rig, raw_image
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from deeptrack_ros import Box, Estimate, InputError, State
from deeptrack_ros.geometry.lens import Lens
from deeptrack_ros.geometry.ranging import Depths, Rangefinder
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.ros.messages import LATCHED
from deeptrack_ros.ros.outputs_3d import frame_name

FOCAL, SIZE = 300.0, np.array([320.0, 240.0])
ROBOT_SIZE = np.array([0.36, 0.48])


def info(width=320, height=240, focal=FOCAL, **fields):
    matrix = [focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]
    return CameraInfo(width=width, height=height, k=list(map(float, matrix)), **fields)


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def box_at(point):
    return Box.around(SIZE / 2 + FOCAL * point[:2] / point[2], FOCAL * ROBOT_SIZE / point[2])


def rgbd(point, pole=None, seed=0):
    """A robot before a wall, over a floor, with a third of the depths missing and maybe a pole."""
    random, colour = np.random.default_rng(seed), with_robots(box_at(point))
    below = np.maximum(np.arange(240) - 119.5, 1e-3)[:, None] / FOCAL
    depth = np.minimum(7.0, 0.9 / below) * np.ones(320)
    depth[(colour != with_robots()).any(2)] = point[2]
    if pole:
        colour[:, pole], depth[:, pole] = 90, 1.1
    depth *= 1 + random.normal(0, 0.005, depth.shape)
    depth[random.random(depth.shape) < 0.33] = 0
    return colour, depth


@pytest.mark.parametrize(
    ("model", "coefficients", "project"),
    [
        ("plumb_bob", [-0.3, 0.1, 0.002, -0.001, 0.0], cv2.projectPoints),
        ("rational_polynomial", [0.4, 0.1, 0.0, 0.0, 0.01, 0.7, 0.1, 0.0], cv2.projectPoints),
        ("equidistant", [-0.04, 0.02, -0.01, 0.002], cv2.fisheye.projectPoints),
    ],
)
def test_bearing_honours_distortion_binning_and_roi(rig, model, coefficients, project):
    roi = RegionOfInterest(x_offset=40, y_offset=400, width=640, height=480)
    camera = info(1280, 960, 700.0, distortion_model=model, d=coefficients, roi=roi)
    camera.binning_x = camera.binning_y = 2
    rig.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(camera)  # Once, early.
    rig.start_tracker(initial_roi="30,150,36,48")
    bearings = rig.listen(Vector3Stamped, "deeptrack/bearing")
    rig.open_camera()
    rig.wait(lambda: rig.show(with_robots((30, 150, 36, 48))) and bearings)
    rig.wait(lambda: bearings[-1].header == rig.arrays[-1].header)

    ray, still = xyz(bearings[-1].vector), np.zeros(3)
    pixel = project(ray[None, None], still, still, np.reshape(camera.k, (3, 3)), np.array(camera.d))
    centre = box_of_detection(rig.arrays[-1].detections[0]).centre
    assert np.linalg.norm(ray) == pytest.approx(1)
    assert pixel[0].ravel() == pytest.approx(2 * centre + (40, 400) - 0.5, abs=0.05)


@pytest.mark.parametrize(
    ("camera", "complaint"),
    [
        (CameraInfo(width=320, height=240), "not calibrated"),
        (info(distortion_model="omni", d=[0.1]), "'omni' is not one of"),
        (info(d=[-2.0]), "where the calibration does not hold"),
        (info(640, 360), "it is for 640x360 images, and these are 320x240"),
    ],
)
def test_a_calibration_that_does_not_fit_gives_no_ray(camera, complaint):
    with pytest.raises(InputError, match=complaint):
        Lens(camera, rectified=False).rays(SIZE[None], SIZE)


def test_a_rectified_or_resized_image():
    camera = info(
        640, 480, d=[-0.3], p=[500.0, 0.0, 319.5, 0.0, 0.0, 500.0, 239.5, *[0.0] * 3, 1.0, 0.0]
    )
    [ray] = Lens(camera, rectified=True).rays(np.array([[260.0, 120.0]]), SIZE)
    assert ray == pytest.approx([0.4, 0, 1])


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
def test_3d_outputs_are_within_2_percent_past_holes_and_a_near_pole(rig, encoding):
    points = [np.array([-0.6 + 0.02 * n, 0.4, 2.6 + 0.01 * n]) for n in range(50)]
    rig.start_tracker()
    found = rig.listen(Detection3DArray, "deeptrack/detections_3d")
    transforms, markers = rig.listen(TFMessage, "/tf"), rig.listen(MarkerArray, "deeptrack/markers")
    rig.open_camera()
    rig.send("camera_info", info())
    rig.show(rgbd(points[0])[0])
    rig.choose(box_at(points[0]), "my robot/1", "robot")

    def step(number, metres=None):
        header, (colour, depth) = rig.next_header(), rgbd(points[number], slice(150, 160), number)
        depth = depth if metres is None else np.full_like(depth, metres)
        pixels = (1000 * depth).astype("u2") if encoding == "16UC1" else depth.astype("f4")
        if number % 2:  # Either may come first.
            rig.send("depth", raw_image(pixels, encoding, header))
        rig.show(colour, header)
        if not number % 2:
            rig.send("depth", raw_image(pixels, encoding, header))
        return header.stamp

    stamps = [step(number) for number in range(48)]
    blank, last = step(48, metres=0), step(49)
    rig.wait(lambda: found and found[-1].header.stamp == last)
    rig.wait(lambda: len(found) == len(transforms) == len(markers))
    assert len(found) > 45
    assert blank not in [array.header.stamp for array in found]
    for array in found[:-1]:
        truth, [target] = points[stamps.index(array.header.stamp)], array.detections
        assert np.linalg.norm(xyz(target.bbox.center.position) - truth) < 0.02 * np.linalg.norm(
            truth
        )
    assert xyz(target.bbox.size)[:2] == pytest.approx(ROBOT_SIZE, rel=0.25)
    variances = np.linalg.eigvalsh(target.results[0].pose.covariance.reshape(6, 6)[:3, :3])
    assert ((variances > 0.005**2) & (variances < 0.2**2)).all()

    [transform] = transforms[-2].transforms
    assert transform.child_frame_id == f"{rig.namespace[1:]}/deeptrack/target_my_20robot_2f1"
    assert transform.header.frame_id == "eye"
    assert (xyz(transform.transform.translation) == xyz(target.bbox.center.position)).all()
    kinds = [Marker.CUBE, Marker.TEXT_VIEW_FACING, Marker.LINE_STRIP, Marker.SPHERE]
    assert [marker.type for marker in markers[-2].markers] == kinds
    label = markers[-2].markers[1].scale
    assert 0.2 * label.z < label.x < label.z  # The width of a space.


@pytest.mark.parametrize(
    ("paint", "metres"),
    [
        (lambda depth, robot: depth[:, 151:168].fill(1.1), 3.0),  # A pole over half the box.
        (lambda depth, robot: depth[152:].fill(1.1), 3.0),  # A low wall.
        (lambda depth, robot: depth.fill(3.0), 3.0),  # A poster.
        (lambda depth, robot: np.putmask(depth, robot, np.nan), None),  # No return from the target.
    ],
)
def test_the_first_range_needs_no_earlier_one(paint, metres):
    point = np.array([0, 0.3, 3.0])
    colour, depth = rgbd(point)
    paint(depth, (colour != with_robots()).any(2))
    estimate = Estimate(box_at(point), 1.0, State.TRACKING, np.zeros(2), np.eye(2))
    arguments = estimate, SIZE, Depths(depth, 1.0), Lens(info(), False), 0.0
    if metres is None:
        with pytest.raises(InputError, match=r"no surface|cannot be told"):
            Rangefinder().locate(*arguments)
    else:
        assert Rangefinder().locate(*arguments).point[2] == pytest.approx(metres, rel=0.02)


def test_any_id_gives_a_plain_frame_name_of_its_own():
    ids = ["a b", "a_b", "a_20b", "a/b", "../x", "é", "\n", "1"]
    names = {frame_name("/left/deeptrack", id) for id in ids}
    assert len(names) == len(ids)
    assert all(re.fullmatch(r"left/deeptrack/target_\w+", name, re.ASCII) for name in names)


def test_two_cameras_in_two_namespaces(rig, tmp_path):
    (tmp_path / "other").mkdir()
    points = np.array([-0.5, 0.4, 2.5]), np.array([0.5, 0.4, 3.5])
    transforms = rig.listen(TFMessage, "/tf")
    with Rig(tmp_path / "other") as other:
        for side, point in zip((rig, other), points, strict=True):
            side.start_tracker(initial_roi=",".join(map(str, box_at(point))))
            side.open_camera()
            side.send("camera_info", info())
            header, (colour, depth) = side.next_header(), rgbd(point)
            side.send("depth", raw_image(depth.astype("f4"), "32FC1", header))
            assert [found.id for found in side.show(colour, header)] == ["1"]
        rig.wait(lambda: len(transforms) == 2)
    depths = {t.child_frame_id: t.transform.translation.z for m in transforms for t in m.transforms}
    expected = {f"{s.namespace[1:]}/deeptrack/target_1": z for s, z in ((rig, 2.5), (other, 3.5))}
    assert depths == pytest.approx(expected, rel=0.02)
    assert len(rig.arrays) == len(other.arrays) == 1


def test_a_pan_tilt_camera_steered_by_bearing_keeps_a_moving_target_in_view(rig):
    """The world is a wide picture on a plane; the camera turns about its own centre."""
    backdrop = cv2.resize(np.tile(frame(270)[:, :160], (2, 8, 1)), (2560, 960))
    robot = with_robots((0, 0, 48, 64))[:64, :48]
    mask = (robot != with_robots()[:64, :48]).any(2)[..., None]
    lens, world = (np.reshape(info(*size, 400.0).k, (3, 3)) for size in ((320, 240), (2560, 960)))
    pan = tilt = 0.0
    rig.start_tracker(initial_roi="136,88,48,64")
    bearings = rig.listen(Vector3Stamped, "deeptrack/bearing")
    rig.open_camera()
    rig.send("camera_info", info(focal=400.0))

    errors, pans = [], []
    for number in range(120):
        x, y = round(1256 + 300 * np.sin(number / 25)), round(448 + 120 * np.sin(number / 15))
        picture = backdrop.copy()
        np.copyto(picture[y : y + 64, x : x + 48], robot, where=mask)
        turn = cv2.Rodrigues(np.array([0, pan, 0]))[0] @ cv2.Rodrigues(np.array([tilt, 0, 0]))[0]
        to_view = lens @ turn.T @ np.linalg.inv(world)
        if rig.show(cv2.warpPerspective(picture, to_view, (320, 240))):
            rig.wait(lambda: bearings and bearings[-1].header == rig.arrays[-1].header)
            right, down, forward = xyz(bearings[-1].vector)
            pan, tilt = pan + 0.5 * np.arctan2(right, forward), tilt - 0.5 * np.arcsin(down)
        seen = to_view @ (x + 24, y + 32, 1)
        errors.append(np.abs(seen[:2] / seen[2] - SIZE / 2).max())
        pans.append(pan)
    assert max(errors) < 45
    assert np.degrees(np.ptp(pans)) > 60  # The view is 44 degrees wide.
