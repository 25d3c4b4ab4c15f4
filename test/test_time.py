"""No timeout, memory or queue depends on stamps being sane."""

import itertools

import cv2
import numpy as np
import pytest
from helpers import box, frame, iou
from rig import detection, header_at
from test_spatial import info
from vision_msgs.msg import Detection2DArray

from deeptrack_ros import Box, State
from deeptrack_ros.boxes import describe
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.geometry.locator import Locator
from deeptrack_ros.geometry.pairing import DepthImage
from deeptrack_ros.geometry.ranging import Depths
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.media.locator_inputs import view_of
from deeptrack_ros.media.messages import box_of_detection
from deeptrack_ros.targets.history import History
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.types import Detection, Picture

BLACK = np.zeros_like(frame(0))
FAULTS = ("zero", "standing", "coarse", "one forward", "one back", "forward", "back")


def faulty(stamps, fault, random):
    stamps, at = stamps.copy(), random.integers(1, len(stamps) - 1)
    jump = random.choice([1.5, 5, 60, 1e6]) * (-1 if "back" in fault else 1)
    if fault == "zero":
        stamps[:] = 0
    elif fault == "standing":
        stamps[at:] = stamps[at]
    elif fault == "coarse":
        stamps = stamps.round()
    else:
        stamps[at : at + 1 if "one" in fault else None] += jump
    return stamps


def test_any_faults_in_the_stamps_leave_the_time_about_right():
    random = np.random.default_rng(0)
    for _ in range(300):
        stamps = 2e6 + np.arange(90) / 30
        for fault in random.choice(FAULTS, random.integers(1, 3), replace=False):
            stamps = faulty(stamps, fault, random)
        clock = FrameClock()
        assert all(0 < clock.advance(stamp) <= 1.1 for stamp in stamps)
        assert clock.now == pytest.approx(3, abs=0.1), np.diff(stamps)


@pytest.mark.parametrize("period", [1 / 240, 0.1, 1.0, 4.0])
def test_sane_stamps_are_believed_at_any_rate(period):
    clock = FrameClock(0.0)
    steps = period * np.array([1, 1, 1, 1.1, 0.9, 2, 1])
    assert [clock.advance(stamp) for stamp in np.cumsum(steps)][2:] == pytest.approx(steps[2:])


@pytest.mark.parametrize("fault", FAULTS)
def test_any_stamps_on_image_depth_and_detector(fusion, caplog, fault):
    """The detector starts a target, which outlives an occlusion. A range is right or explained."""
    random, count = np.random.default_rng(FAULTS.index(fault)), 40
    for odd_one in ("all", "image", "depth", "detector"):
        caplog.clear()
        sane = 2e6 + np.arange(count) / 10
        odd = faulty(sane, fault, random)
        images, depths, detections = (
            odd if odd_one in ("all", name) else sane for name in ("image", "depth", "detector")
        )
        session = Session(fusion, SessionSettings())
        locator = Locator(session.clock, GeometrySettings())
        truths, errors, states = {}, [], []
        locator.add_calibration(info())
        for n in range(count):
            hidden, wall = n in range(25, 31), Depths(np.full((24, 32), 2 + n / 50), 1.0)
            locator.add_depth(DepthImage(depths[n], "eye", lambda wall=wall: wall))
            answer = session.process(Picture.of(BLACK if hidden else frame(n)), images[n])
            session.suggest([Detection(Box(*box(n)), "robot", 0.9)] * (not hidden), detections[n])
            truths[session.clock.now] = wall.values[0, 0]
            locator.add_view(view_of(header_at(images[n]), answer, session.clock.now))
            for view, positions in locator.take()[0]:
                errors += [p.point[2] - truths[view.time] for _, p in positions]
            states += [report.estimate.state for report in answer.reports]
        if odd_one == "detector" and not states:
            assert "detections refused" in caplog.text
            continue
        assert (answer.followed.id, states[-1]) == ("1", State.TRACKING)
        assert State.LOST not in states
        assert iou(answer.followed.estimate.box, box(count - 1)) > 0.6
        assert np.abs(errors).max(initial=0) < 0.11  # Stamps may be rounded to a second.
        if odd_one in ("all", "detector") or "one" in fault:
            assert len(errors) > 10
        elif not errors:
            assert "the newest depth image is" in caplog.text or session.clock.now < 2.5


def test_a_slow_cameras_depth_waits_for_its_frame(fusion):
    session, wall = Session(fusion, SessionSettings()), Depths(np.full((24, 32), 2.0), 1.0)
    locator = Locator(session.clock, GeometrySettings())
    locator.add_calibration(info())
    session.request(Request(Box(*box(0))))
    for stamp in range(10, 30, 4):
        locator.add_depth(DepthImage(stamp, "eye", lambda: wall))
        answer = session.process(Picture.of(frame(0)), stamp)
        locator.add_view(view_of(header_at(stamp), answer, session.clock.now))
        [(_, [(_, position)])], _ = locator.take()
        assert position.point[2] == pytest.approx(2)


def test_a_box_whose_frame_never_comes_does_not_block_the_queue(fusion):
    session = Session(fusion, SessionSettings())
    session.process(Picture.of(frame(0)), 5.0)
    session.request(Request(Box(*box(0)), stamp=5.5))
    answers = [session.process(Picture.of(frame(0)), 5.0) for _ in range(65)]
    assert (bool(answers[50].reports), bool(answers[-1].reports)) == (False, True)


@pytest.mark.parametrize("stamps", ["sane", "zero"])
@pytest.mark.parametrize("kind", ["raw", "compressed"])
def test_the_history_reaches_back_its_seconds_within_its_bytes(kind, stamps):
    history = History(FrameClock(), seconds=2, megabytes=1)
    for n in range(100):
        picture = Picture.of(np.full((240, 320, 3), n, np.uint8))
        picture = picture if kind == "raw" else picture._replace(nbytes=50_000)
        newest = history.add(picture, 1 + n / 30 if stamps == "sane" else 0)
        assert history.nbytes <= 2**20 + picture.nbytes
    for age in np.linspace(0, 1.8, 19):
        pixels = history.at(newest.time - age).picture.decode()
        assert pixels.shape == (240, 320, 3)
        assert pixels.mean() == pytest.approx(99 - 30 * age, abs=0.01 if kind == "raw" else 3.01)


def test_steps_and_stalls_lose_no_target_and_a_late_box_finds_a_shrunken_frame(rig):
    rig.start_tracker(initial_roi=describe(box(0)), history_megabytes=4)
    rig.open_camera()
    stamps = 100 + np.arange(80) / 30
    stamps[8:] += 60  # In the middle of an occlusion.
    stamps[15:] += 31  # The camera comes back on a black frame.
    for n, stamp in enumerate(stamps):
        found = rig.show(BLACK if n in (*range(5, 11), 15) else frame(n), header_at(stamp))
    assert [target.id for target in found] == ["1"]
    assert set(rig.states[1:]) == {"tracking", "occluded"}

    rig.choose(box(22), header=header_at(stamps[22]))
    [found] = rig.show(frame(80), header_at(stamps[-1] + 1 / 30))
    assert found.id == "2"
    assert iou(box_of_detection(found), box(80)) > 0.6


def test_a_detector_that_stamps_with_its_own_now(rig):
    rig.start_tracker()
    rig.open_camera()
    for n in range(6):
        found = rig.show(frame(n), header_at(100 + n / 30))
        header = header_at(100.05 + n / 30)
        rig.send("detector", Detection2DArray(header=header, detections=[detection(box(n))]))
    assert iou(box_of_detection(found[0]), box(5)) > 0.7

    numbers = itertools.count(1)

    def on_another_clock():
        n = next(numbers)
        rig.show(cv2.add(frame(5), n % 2), header_at(101 + n / 5))
        header = header_at(1e9 + n / 5)
        rig.send("detector", Detection2DArray(header=header, detections=[detection(box(5))]))

    rig.explains("the detector is on another clock", on_another_clock)
