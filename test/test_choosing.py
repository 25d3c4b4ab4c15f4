"""Who is followed, and what the node says of a detector that it cannot use."""

import itertools

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from helpers import iou, with_robots
from rig import detection, header_at
from std_msgs.msg import String
from std_srvs.srv import Trigger
from test_operating import set_parameter
from vision_msgs.msg import Detection2DArray

from deeptrack_ros.media.messages import box_of_detection

LEFT, RIGHT = np.array([40.0, 150, 36, 48]), np.array([240.0, 60, 36, 48])
BOTH = with_robots(LEFT, RIGHT, tints=(0, 1))


class Scene:
    """At 5 Hz by its stamps, so that what has to last some seconds takes few frames."""

    def __init__(self, rig, **parameters):
        self.rig, self._numbers = rig, itertools.count()
        rig.start_tracker(**parameters)
        rig.open_camera()

    def step(self, *detections, image=BOTH, frame_id="eye"):
        n = next(self._numbers)
        found = self.rig.show(cv2.add(image, n % 2), header_at(100 + n / 5))
        if detections:
            header = header_at(100 + n / 5, frame_id)
            self.rig.send("detector", Detection2DArray(header=header, detections=list(detections)))
        return found

    def click(self, x, y, z=0):
        point = Point(x=float(x), y=float(y), z=float(z))
        self.rig.send("deeptrack/init_point", PointStamped(point=point))

    def assert_follows(self, place):
        [found] = self.step()
        assert iou(box_of_detection(found), place) > 0.7
        return found

    def lose_everyone(self):
        self.rig.wait(lambda: not self.step(image=0 * BOTH) and self.rig.states[-1] == "idle")


def test_after_giving_up_it_waits_for_a_reset_unless_asked_to_take_the_next(rig):
    scene, bystander = Scene(rig, give_up_after=0.5), detection(RIGHT, "robot")
    scene.step(detection(LEFT, "robot"))
    scene.assert_follows(LEFT)
    scene.lose_everyone()

    def stays_idle():
        assert not scene.step(bystander)

    rig.explains("the chosen one is gone; call ~/reset", stays_idle)
    rig.call(Trigger, "deeptrack/reset")
    scene.step(bystander)
    assert scene.assert_follows(RIGHT).id == "2"

    assert set_parameter(rig, "detector_starts", "always").successful
    scene.lose_everyone()
    scene.step(detection(LEFT, "robot"))
    assert scene.assert_follows(LEFT).id == "3"


def test_the_single_target_topics_do_not_pass_to_another_target_by_themselves(rig):
    scene, only_right = Scene(rig, give_up_after=0.5), BOTH.copy()
    only_right[:, :160] = 0
    scene.step()
    rig.choose(LEFT, "owner")
    rig.choose(RIGHT, "guest")
    rig.wait(lambda: scene.step(image=only_right) and rig.states[-1] == "idle")
    assert [found.id for found in scene.step(image=only_right)] == ["guest"]
    assert "guest" not in {single.id for single in rig.singles}

    rig.choose(RIGHT, "guest")
    rig.wait(lambda: scene.step() and rig.singles and rig.singles[-1].id == "guest")


def test_a_point_takes_the_detection_under_it(rig):
    scene = Scene(rig, detector_starts="never")
    scene.step()
    scene.click(250, 80)
    assert "none has come; connect `detector`, or drag a box in select_roi" in rig.log

    crowd = detection((200, 20, 110, 200), "bus", 0.99), detection(LEFT, "robot", 0.95)
    crowd += (detection(RIGHT, "robot", 0.6),)
    rig.explains("detector_starts is never", lambda: scene.step(*crowd))
    scene.click(5, 5)
    scene.click(250, 80, z=1.2)
    assert "pixel 5,5 is in none of the 3 detections" in rig.log
    assert "must be a pixel of the image" in rig.log
    assert rig.states == ["idle"]

    scene.click(250, 80)
    assert scene.assert_follows(RIGHT).results[0].hypothesis.class_id == "robot"


def test_a_detector_that_has_no_effect_is_explained(rig):
    scene = Scene(rig, detector_class="person")
    numbered = detection(LEFT, "0"), detection(RIGHT, "56")
    for words, detections, frame_id in [
        ("detector_class is 'person', and the classes seen are '0', '56'", numbered, "eye"),
        ("scores 0.30, and detector_score is 0.5", [detection(LEFT, "person", 0.3)], "eye"),
        ("must be in the image's pixels", [detection((0.1, 0.6, 0.1, 0.2), "person")], "eye"),
        ("its frame_id is 'rear'", [detection(LEFT, "person")], "rear"),
    ]:
        rig.explains(words, lambda d=detections, f=frame_id: scene.step(*d, frame_id=f))
    assert rig.states == ["idle"]


def test_topics_of_another_type_or_with_no_publisher_are_named(rig):
    rig.node.create_publisher(String, "boxes", 1)
    rig.node.create_publisher(String, "range/compressedDepth", 1)
    rig.start_tracker("-r", "detector:=boxes", "-r", "depth:=range")
    rig.explains("/boxes is ignored: it is published as std_msgs/msg/String", lambda: None)
    rig.explains(f"given as `depth`; did you mean {rig.namespace}/range/compressed", lambda: None)


def test_yolo_ros_detections(rig):
    yolo = pytest.importorskip("yolo_msgs.msg")
    scene = Scene(rig, detector_class="person")
    detector = rig.publisher(yolo.DetectionArray, "detector")
    message = yolo.DetectionArray()
    for place, name, score in ((LEFT, "dog", 0.9), (RIGHT, "person", 0.8)):
        found = yolo.Detection(class_name=name, score=score)
        centre, size = found.bbox.center.position, found.bbox.size
        centre.x, centre.y, size.x, size.y = map(float, (*place[:2] + place[2:] / 2, *place[2:]))
        message.detections.append(found)
    rig.wait(lambda: detector.publish(message) or scene.step())
    assert scene.assert_follows(RIGHT).results[0].hypothesis.class_id == "person"
