"""Choosing, correcting and removing targets, through the real node."""

import numpy as np
import pytest
from geometry_msgs.msg import Point, Vector3Stamped
from helpers import box, frame, iou, with_robots
from rig import detection, roi_of_box
from std_msgs.msg import String, UInt64
from vision_msgs.msg import Detection2DArray

from deeptrack_ros.media.clips import Clip
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.ros.messages import LATCHED

EIGHT = Clip(640, 480, 50, count=8)


@pytest.fixture
def node(rig):
    process = rig.start_tracker(detector_class="robot")
    rig.open_camera()
    yield rig
    rig.assert_stops_cleanly(process)


def boxes_by_id(detections):
    return {found.id: box_of_detection(found) for found in detections}


def robot_at(x, y=150):
    return np.array([x, y, 36.0, 48.0])


def test_adding_correcting_removing_and_replacing(node):
    velocities = node.listen(Vector3Stamped, "deeptrack/velocity")
    node.show(EIGHT.render(0))
    for id, start in zip("abcdefgh", EIGHT.boxes(0), strict=True):
        node.choose(start, id, class_id=f"class {id}")
    node.choose((5, 5, 30, 30), "ninth")
    node.choose((5, 5, 30, 30), "x" * 129)
    assert "max_targets is 8" in node.log
    assert "the id has 129 characters" in node.log

    found = [node.show(EIGHT.render(number)) for number in range(1, 12)][-1]
    assert [d.results[0].hypothesis.class_id for d in found] == [f"class {id}" for id in "abcdefgh"]
    assert min(map(iou, map(box_of_detection, found), EIGHT.boxes(11))) > 0.6
    pose = found[0].results[0].pose
    assert pose.pose.position.x == found[0].bbox.center.position.x
    assert 1 < pose.covariance[0] < 400
    node.wait(lambda: len(node.singles) == len(velocities) == 11)
    assert {single.id for single in node.singles} == {"a"}
    true_velocity = 30 * (EIGHT.boxes(11)[0].centre - EIGHT.boxes(10)[0].centre)
    assert (velocities[-1].vector.x, velocities[-1].vector.y) == pytest.approx(
        true_velocity, abs=30
    )

    node.send("deeptrack/remove", String(data="a"))
    node.send("deeptrack/remove", String(data="nobody"))
    node.choose(EIGHT.boxes(11)[0], "b")
    found = node.show(EIGHT.render(12))
    assert [d.id for d in found] == list("bcdefgh")
    assert found[0].results[0].hypothesis.class_id == "class b"
    assert iou(box_of_detection(found[0]), EIGHT.boxes(12)[0]) > 0.6
    assert "there is no target 'nobody'" in node.log

    node.choose(EIGHT.boxes(12)[3])
    assert list(boxes_by_id(node.show(EIGHT.render(13)))) == ["1"]


def test_a_late_box_starts_on_its_own_frame_and_catches_up(node):
    headers = [node.next_header() for _ in range(80)]
    for number in range(75):
        node.show(with_robots(robot_at(3.5 * number)), headers[number])

    node.choose(robot_at(0), "stale", header=headers[0])
    node.choose(robot_at(3.5 * 59), "late", header=headers[59])
    node.choose(robot_at(3.5 * 76), "early", header=headers[76])
    assert "2.47 s old, and the history reaches back 2.00 s" in node.log
    for number, ids in ((75, ["late"]), (76, ["late", "early"])):
        found = boxes_by_id(node.show(with_robots(robot_at(3.5 * number)), headers[number]))
        assert list(found) == ids
        assert all(iou(place, robot_at(3.5 * number)) > 0.7 for place in found.values())


@pytest.mark.parametrize("tints", [(0, 1), (0, 0)], ids=["different", "identical"])
def test_two_that_cross_keep_their_ids(node, tints):
    def places(number):
        return robot_at(40 + 3 * number), robot_at(240 - 3 * number, 156)

    node.show(with_robots(*places(0), tints=tints))
    node.choose(places(0)[0], "behind")
    node.choose(places(0)[1], "in front")
    for number in range(1, 66):
        found = boxes_by_id(node.show(with_robots(*places(number), tints=tints)))
    assert iou(found["behind"], places(65)[0]) > 0.6
    assert iou(found["in front"], places(65)[1]) > 0.6


def test_a_detector_starts_and_recovers_but_never_hands_over_a_twin(node):
    twin = robot_at(250, 175)

    def step(target, reported=None):
        header, present = node.next_header(), [] if target is None else [target]
        found = node.show(with_robots(twin, *present), header)
        boxes = [detection(twin, "robot", 0.7), detection((10, 10, 40, 40), "house", 0.99)]
        boxes += [detection(p if reported is None else reported, "robot", 0.9) for p in present]
        node.send("detector", Detection2DArray(header=header, detections=boxes))
        return found

    for number in range(10):
        step(robot_at(30 + number))
    step(robot_at(40), reported=robot_at(40) * (1, 1, 1, 0.45))  # One poor box moves nothing.
    [found] = step(robot_at(41))
    assert (found.id, found.results[0].hypothesis.class_id) == ("1", "robot")
    assert iou(box_of_detection(found), robot_at(41)) > 0.75

    assert not any([step(None) for _ in range(40)][2:])
    step(robot_at(140, 40))
    [found] = step(robot_at(140, 40))
    assert found.id == "1"
    assert iou(box_of_detection(found), robot_at(140, 40)) > 0.7


def test_two_clicks_on_the_shrunken_debug_image(node):
    clip = Clip(1920, 240, 80)
    node.show(clip.render(0))
    x, y, w, h = np.array(clip.boxes(0)[0]) / 2
    for corner in ((x + w, y), (x, y + h)):
        node.send("deeptrack/debug_image_mouse_left", Point(x=float(corner[0]), y=float(corner[1])))
    [found] = node.show(clip.render(1))
    assert iou(box_of_detection(found), clip.boxes(1)[0]) > 0.8


def test_a_flood_of_boxes_starts_a_few_and_every_frame_is_answered(node):
    handled = node.listen(UInt64, "deeptrack/handled", LATCHED)  # As `ros2 bag record -a` does.
    node.wait(lambda: handled)
    node.show(frame(0))
    for number in range(1, 21):
        for _ in range(100):
            node.rois.publish(roi_of_box(box(number - 1)))
        found = node.show(frame(number))
    assert iou(box_of_detection(found[0]), box(20)) > 0.6
    assert node.log.count("following target") < 100
