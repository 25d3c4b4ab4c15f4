"""Cameras that freeze, share a topic, or lose frames on the way, through the real node."""

import itertools

import cv2
import numpy as np
import pytest
from helpers import box, frame, iou
from rig import header_at
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger
from test_operating import set_parameter

from deeptrack_ros.boxes import describe
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.ros.frame_count import FrameCount


def test_a_frozen_camera(rig):
    rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    stamps = itertools.count(100, 0.25)
    rig.explains(
        "every pixel stays the same", lambda: rig.show(frame(0), header_at(next(stamps)))[0]
    )
    assert rig.states[-1] == "tracking"

    again, answered = rig.message_of(frame(0), rig.arrays[-1].header), len(rig.singles)
    assert set_parameter(rig, "frame_timeout", 0.3).successful
    rig.explains("stamp and all, counts as none", lambda: rig.camera.publish(again))
    rig.wait(lambda: rig.camera.publish(again) or rig.states[-1] == "lost")
    assert len(rig.singles) <= answered + 1
    assert rig.show(frame(1), header_at(next(stamps)))[0].id == "1"


def test_two_cameras_on_one_topic(rig):
    rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    other = rig.publisher(Image, "image")
    numbers, mirrored = itertools.count(), cv2.flip(frame(0), 1)

    def show_the_other():
        rig.send("image", rig.message_of(mirrored, header_at(next(numbers) / 10, "rear")))

    def show_both():
        [found] = rig.show(cv2.add(frame(0), next(numbers) % 3))
        assert iou(box_of_detection(found), box(0)) > 0.8
        show_the_other()

    rig.explains("keeping to frame_id 'eye', and ignoring 'rear'", show_both)
    assert f"several publishers, {rig.namespace}/rig" in rig.log
    rig.choose(box(60), header=header_at(1, "rear"))
    assert "refused a message on ~/init_detection: its frame_id is 'rear'" in rig.log
    for _ in range(15):  # Ours has died, but the target was chosen in its view.
        show_the_other()
    assert {array.header.frame_id for array in rig.arrays} == {"eye"}

    rig.call(Trigger, "deeptrack/reset")
    other.publish(rig.message_of(mirrored, header_at(next(numbers) / 10, "rear")))
    rig.wait(lambda: rig.arrays[-1].header.frame_id == "rear")


def test_frames_that_never_arrive_are_named_as_transport_loss(rig):
    """The topic is a compressed one's full name, which needs no setting."""
    rig.start_tracker("-r", "image:=cam/compressed")
    rig.open_camera("cam/compressed", CompressedImage)
    numbers = (n for n in itertools.count() if n % 5 < 3)

    def show():
        n = next(numbers)
        rig.show(frame(n % 2), header_at(100 + n / 30))
        rig.pause(0.03)

    rig.explains("transport loss", show)
    assert "falling behind" not in rig.log


@pytest.mark.parametrize("share", [0, 0.1, 0.55])
def test_lost_frames_are_counted_from_jittery_stamps(share):
    random, count = np.random.default_rng(0), FrameCount()
    stamps = 100 + (np.arange(600) + random.uniform(-0.1, 0.1, 600)) / 30
    for stamp in stamps[random.random(600) >= share]:
        count.note(stamp)
    assert count.sent == pytest.approx(600, rel=0.1 * share + 1e-9)
