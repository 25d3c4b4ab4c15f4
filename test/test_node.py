"""The real node, in its own process."""

import signal

import numpy as np
import pytest
from helpers import ROOT, box, frame, iou, write_video
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import ReliabilityPolicy
from rig import PATIENCE
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from deeptrack_ros.boxes import describe
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.trackers import TRACKERS


def assert_follows(rig, numbers, target_id):
    for number in numbers:
        [detection] = rig.show(frame(number))
        assert detection.id == target_id
        assert iou(box_of_detection(detection), box(number)) > 0.6
        assert 0.5 <= detection.results[0].hypothesis.score <= 1


def test_a_targets_life(rig):
    node = rig.start_tracker(lost_after=0.2)
    rig.open_camera()
    assert rig.show(frame(0)) == []

    rig.send_box(box(0))
    assert_follows(rig, range(1, 15), "1")
    rig.wait(lambda: len(rig.singles) == 14)
    assert rig.singles[-1] == rig.arrays[-1].detections[0]
    assert rig.singles[-1].header == rig.arrays[-1].header

    assert not any(rig.show(np.zeros_like(frame(0))) for _ in range(10))
    returned = [rig.show(frame(number)) for number in range(60, 70)]
    assert [detection.id for detection in returned[-1]] == ["1"]

    rig.send_box(box(69))
    assert_follows(rig, [70], "2")
    assert rig.call(Trigger, "deeptrack/reset").success
    assert rig.show(frame(71)) == []
    rig.wait(lambda: rig.states[-1] == "idle")
    assert rig.states == ["idle", "tracking", "occluded", "lost", "tracking", "idle"]
    rig.assert_stops_cleanly(node)


def test_bad_boxes_and_frames_leave_the_target_alone(rig):
    node = rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    assert_follows(rig, range(3), "1")

    rig.send_box((10, 10, 0, 20), expect="needs a positive width and height")
    rig.send_box((900, 10, 20, 20), expect="lies outside the 320x240 image")
    for field, value, complaint in [
        ("encoding", "sparkle", "unknown encoding 'sparkle'"),
        ("height", 500, "480000"),
    ]:
        message = rig.message_of(frame(3))
        setattr(message, field, value)
        rig.camera.publish(message)
        rig.wait(lambda: complaint in rig.log)  # noqa: B023

    assert_follows(rig, range(3, 6), "1")
    assert rig.states == ["idle", "tracking"]
    rig.assert_stops_cleanly(node, signal.SIGTERM)


def test_camera_that_goes_silent_and_restarts_with_other_qos(rig):
    rig.start_tracker(frame_timeout=2)
    rig.send_box(box(0), expect="waits for its frame")
    rig.open_camera(reliability=ReliabilityPolicy.BEST_EFFORT)
    assert_follows(rig, range(3), "1")

    rig.wait(lambda: rig.states[-1] == "lost" and not rig.arrays[-1].detections)
    assert rig.arrays[-1].header.frame_id == "eye"

    rig.open_camera(reliability=ReliabilityPolicy.RELIABLE)
    rig.wait(lambda: "as reliable" in rig.log)
    rig.pause(0.5)
    assert_follows(rig, range(3, 6), "1")
    rig.wait(lambda: rig.states[-1] == "tracking")


def test_a_burst_of_frames_builds_no_backlog(rig):
    node = rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    rig.show(frame(0))

    node.send_signal(signal.SIGSTOP)
    burst = [rig.message_of(frame(1)[:150, :100].copy()) for _ in range(9)]
    for message in burst:
        rig.camera.publish(message)
    node.send_signal(signal.SIGCONT)

    rig.wait(lambda: rig.arrays[-1].header == burst[-1].header)
    assert len(rig.arrays) < 1 + len(burst)


def test_compressed_input_on_a_remapped_topic_and_debug_images(rig):
    rig.start_tracker(
        "-r", "image:=cam/picture", image_transport="compressed", initial_roi="[33,109,24,32]"
    )
    raw = rig.listen(Image, "deeptrack/debug_image")
    jpeg = rig.listen(CompressedImage, "deeptrack/debug_image/compressed")
    rig.open_camera("cam/picture/compressed", CompressedImage)
    assert_follows(rig, range(3), "1")

    last = rig.arrays[-1].header
    rig.wait(lambda: raw and jpeg and raw[-1].header == jpeg[-1].header == last)
    decoder = ImageDecoder()
    drawn = decoder.picture(raw[-1]).decode()
    assert np.abs(decoder.file(jpeg[-1].data) - drawn.astype(int)).mean() < 5
    x, y, w, _ = (round(value) for value in box_of_detection(rig.arrays[-1].detections[0]))
    assert drawn[y, x + w // 2].tolist() == [80, 220, 60]


def test_says_when_the_camera_is_only_compressed(rig):
    rig.node.create_publisher(CompressedImage, "image/compressed", 1)
    rig.start_tracker()
    rig.wait(lambda: "set image_transport:=compressed" in rig.log)
    assert f"no frames on {rig.namespace}/image " in rig.log


def test_shipped_yaml_and_declared_parameters(rig):
    rig.start_tracker("--params-file", ROOT / "config/tracker.yaml", lost_after=2, initial_roi="[]")
    declared = NodeSettings.declarations() | TRACKERS["fusion"].settings.declarations()

    described = rig.call(DescribeParameters, "deeptrack/describe_parameters", names=list(declared))
    for descriptor, declaration in zip(described.descriptors, declared.values(), strict=True):
        assert descriptor.description == declaration.description
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        limits = [declaration.limits] if declaration.limits else []
        assert [(r.from_value, r.to_value) for r in ranges] == limits
    [value] = rig.call(GetParameters, "deeptrack/get_parameters", names=["lost_after"]).values
    assert value.double_value == 2.0


@pytest.mark.parametrize(
    ("parameter", "complaint"),
    [
        ({"particels": 5}, "unknown setting 'particels'; did you mean 'particles'?"),
        ({"threads": 0}, "threads must be a whole number from 1 to 64, not 0"),
        ({"initial_roi": "1,2,3"}, "initial_roi: a box is four numbers"),
        ({"initial_roi": "[1,2.5,3,4]"}, "all whole numbers or all decimals"),
        ({"tracker": "hcft", "weights_dir": "/nonexistent"}, "fetch-weights"),
        ({"without": "colour"}, "the setting 'without' is gone: remove it"),
    ],
)
def test_bad_parameters_stop_the_node_with_the_reason(rig, parameter, complaint):
    assert rig.start("tracker_node", **parameter).wait(PATIENCE) == 1
    assert complaint in rig.log
    assert "Traceback" not in rig.log


def test_another_tracker_with_its_own_parameters(rig):
    rig.start_tracker(tracker="dcpf", backbone="mobilenetv3", initial_roi=describe(box(0)))
    rig.open_camera()
    assert_follows(rig, range(4), "1")


def test_video_publisher_waits_for_a_subscriber_and_plays_every_frame(rig, tmp_path):
    player = rig.start("video_publisher", input=write_video(tmp_path / "clip.mp4", 12), rate=10)
    rig.wait(lambda: "has a subscriber" in rig.log)
    rig.pause(1)
    images = rig.listen(CompressedImage, "image/compressed")
    rig.wait(lambda: player.poll() is not None)
    assert (player.returncode, len(images)) == (0, 12)
