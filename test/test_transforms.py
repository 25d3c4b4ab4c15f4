"""The TF buffer against tf2's documented behaviour, and the followed target in a fixed frame."""

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rig import header_at, raw_image
from test_depth import transform
from test_spatial import box_at, info, rgbd, xyz
from tf2_msgs.msg import TFMessage

from deeptrack_ros import InputError
from deeptrack_ros.boxes import describe
from deeptrack_ros.geometry.motion import MotionFilter
from deeptrack_ros.geometry.rigid import Rigid, quaternion_of
from deeptrack_ros.geometry.transforms import Link, NotYetError, TransformBuffer, TransformError
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.messages import LATCHED

# From an optical frame to a body's: x forward, y left, z up.
OPTICAL = (-0.5, 0.5, -0.5, 0.5)
AHEAD = np.array([1.0, 0, 0])


def yawed(degrees):
    return (0, 0, np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2))


@pytest.fixture
def tf():
    buffer = TransformBuffer()
    buffer.add("base", Link(12, "odom", (2, 0, 0), yawed(90)))
    buffer.add("base", Link(10, "odom", (0, 0, 0), yawed(0)))  # Out of order.
    buffer.add("/eye", Link(999, "/base", (0, 0, 1), OPTICAL), static=True)
    buffer.add("tail", Link(0, "base", (-1, 0, 0), yawed(180)), static=True)
    return buffer


def test_it_interpolates_along_a_line_and_turns_steadily(tf):
    angle = np.radians(22.5)
    ahead_of_the_eye = tf.lookup("odom", "eye", 10.5).apply(np.array([0, 0, 1.0]))
    assert ahead_of_the_eye == pytest.approx([0.5 + np.cos(angle), np.sin(angle), 1])
    assert tf.lookup("eye", "odom", 10.5).apply(ahead_of_the_eye) == pytest.approx([0, 0, 1])
    assert tf.lookup("odom", "base", 12).apply(AHEAD) == pytest.approx([2, 1, 0])


def test_it_turns_the_shorter_way_round(tf):
    tf.add("base", Link(13, "odom", (0, 0, 0), yawed(170)))
    tf.add("base", Link(14, "odom", (0, 0, 0), yawed(-170)))
    assert tf.lookup("odom", "base", 13.5).apply(AHEAD) == pytest.approx(-AHEAD)


def test_it_never_extrapolates(tf):
    with pytest.raises(NotYetError, match=r"'odom' to 'base' is 0\.001 s too old"):
        tf.lookup("odom", "eye", 12.001)
    with pytest.raises(TransformError, match=r"1\.000 s too new"):
        tf.lookup("eye", "odom", 9)


def test_static_links_hold_at_any_time_whatever_is_above_them(tf):
    for stamp in (0, 11, 5000):
        assert tf.lookup("tail", "eye", stamp).translation == pytest.approx([-1, 0, 1])
    assert tf.lookup("nowhere", "nowhere", 1).angle == 0


def test_a_link_is_kept_for_ten_seconds_and_starts_afresh_when_time_goes_back(tf):
    tf.add("base", Link(21, "odom", (2, 0, 0), yawed(90)))
    assert tf.lookup("odom", "base", 12).translation[0] == 2
    with pytest.raises(TransformError, match="too new"):
        tf.lookup("odom", "base", 11)
    tf.add("base", Link(1, "odom", (7, 0, 0), yawed(0)))
    assert tf.lookup("odom", "base", 1).translation[0] == 7


def test_a_change_of_parent_is_not_interpolated(tf):
    tf.add("base", Link(14, "lift", (9, 9, 9), yawed(0)))
    assert tf.lookup("odom", "base", 13).translation == pytest.approx([2, 0, 0])
    assert tf.lookup("lift", "base", 14).translation == pytest.approx([9, 9, 9])


def test_frames_that_are_not_linked_and_links_that_make_no_sense(tf):
    with pytest.raises(TransformError, match="'eye' to 'map'; its trees start at odom"):
        tf.lookup("map", "eye", 99)
    for child, link in [
        ("a", Link(1, "a", (0, 0, 0), yawed(0))),
        ("a", Link(1, "", (0, 0, 0), yawed(0))),
        ("a", Link(1, "b", (np.nan, 0, 0), yawed(0))),
        ("a", Link(1, "b", (0, 0, 0), (0, 0, 0, 0))),
    ]:
        with pytest.raises(InputError, match="the transform from"):
            tf.add(child, link)
    tf.add("odom", Link(0, "eye", (0, 0, 0), yawed(0)), static=True)
    with pytest.raises(TransformError):
        tf.lookup("map", "eye", 11)


def test_any_quaternion_survives_the_round_trip():
    for quaternion in [*np.random.default_rng(0).normal(size=(50, 4)), *np.eye(4)]:
        quaternion = quaternion / np.linalg.norm(quaternion)
        back = quaternion_of(Rigid.of(np.zeros(3), quaternion).rotation)
        assert abs(back @ quaternion) == pytest.approx(1)


def test_the_filter_smooths_and_a_jump_gives_no_burst_of_speed():
    random, motion, errors = np.random.default_rng(0), MotionFilter(), []
    for time in np.arange(90) / 30:
        motion.update(time, time * AHEAD + random.normal(0, 0.05, 3), 0.05**2 * np.eye(3))
        errors.append(motion.state - (time, 0, 0, 1, 0, 0))
    spread = np.sqrt(np.mean(np.square(errors[30:]), 0))
    assert (spread < np.sqrt(motion.covariance.diagonal()) * 1.2).all()
    assert spread[:3].max() < 0.04
    motion.update(3, np.zeros(3), 0.05**2 * np.eye(3))
    assert motion.state == pytest.approx(np.zeros(6))


def test_pose_and_odometry_from_a_robot_that_drives_and_turns(rig):
    def robot(time):
        return (0.5 * time, 0.1 * time, 0), yawed(30 + 10 * time)

    def target(time):
        return np.array([2.2, 1.4, 0.6]) + time * np.array([0.3, 0.6, 0])

    def seen(time):
        eye = Rigid.of(*map(np.array, robot(time))).after(Rigid.of(np.eye(3)[2], np.array(OPTICAL)))
        return eye.inverse.apply(target(time))

    def step(time, tf_time=None, hidden=False):
        header, (colour, depth) = header_at(100 + time), rgbd(seen(min(time, 1.5)), None, 7)
        rig.send("depth", raw_image(depth.astype("f4"), "32FC1", header))
        rig.show(0 * colour if hidden else colour, header)
        if tf_time is not None:
            link = transform("odom", "base", *robot(tf_time), stamp=100 + tf_time)
            moving.publish(TFMessage(transforms=[link]))

    static = rig.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(TFMessage(transforms=[transform("base", "eye", (0, 0, 1), OPTICAL)]))
    rig.start_tracker(initial_roi=describe(box_at(seen(0))), target_frame="odom", lost_after=0.3)
    moving = rig.publisher(TFMessage, "/tf")
    poses, odometry = (
        rig.listen(PoseStamped, "deeptrack/pose"),
        rig.listen(Odometry, "deeptrack/odometry"),
    )
    transforms = rig.listen(TFMessage, "/tf")
    measured = rig.listen(Vector3Stamped, "deeptrack/bearing")
    predicted = rig.listen(Vector3Stamped, "deeptrack/predicted_bearing")
    rig.open_camera()
    rig.send("camera_info", info())

    times = np.arange(24) / 16
    for time in times:
        step(time, tf_time=time - 0.1)  # TF is late, and stamped between the frames.
    rig.wait(lambda: len(odometry) >= 20 and len(poses) == len(odometry))
    for pose in poses:
        assert pose.header.frame_id == "odom"
        truth = target(seconds_of(pose.header.stamp) - 100)
        assert np.linalg.norm(xyz(pose.pose.position) - truth) < 0.1
    last = odometry[-1]
    assert (last.header, last.pose.pose, last.child_frame_id) == (pose.header, pose.pose, "odom")
    assert xyz(last.twist.twist.linear) == pytest.approx([0.3, 0.6, 0], abs=0.2)
    assert 0 < last.pose.covariance[0] < 0.1**2 < last.twist.covariance[0] < 1
    x, y, _ = truth - robot(seconds_of(pose.header.stamp) - 100)[0]
    heading = 2 * np.arctan2(pose.pose.orientation.z, pose.pose.orientation.w)
    assert heading == pytest.approx(np.arctan2(y, x), abs=0.05)

    def fixed():
        name = f"{rig.namespace[1:]}/deeptrack/target"
        return [t for m in transforms for t in m.transforms if t.child_frame_id == name]

    rig.wait(lambda: len(fixed()) == len(poses))
    assert fixed()[-1].header == poses[-1].header
    assert (xyz(fixed()[-1].transform.translation) == xyz(poses[-1].pose.position)).all()

    later = iter(np.arange(1.5, 500, 0.125))
    rig.explains("no pose in 'odom': the newest transform from", lambda: step(next(later)))
    assert seconds_of(poses[-1].header.stamp) < 100 + times[-1] - 0.1

    assert not predicted
    for _ in range(6):
        step(next(later), hidden=True)
    rig.wait(lambda: rig.states[-1] == "lost" and len(predicted) == 2)
    assert seconds_of(measured[-1].header.stamp) < seconds_of(predicted[0].header.stamp)
    assert xyz(predicted[0].vector) == pytest.approx(xyz(measured[-1].vector), abs=0.15)
    assert np.linalg.norm(xyz(predicted[0].vector)) == pytest.approx(1)
