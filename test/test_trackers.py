"""What holds for every tracker."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from helpers import box, follow, frame, iou, mean_iou

from deeptrack_ros import InputError, create_tracker


def test_follows_a_moving_target(any_tracker):
    estimates = follow(any_tracker, map(frame, range(25)), box(0))
    assert mean_iou(estimates, [box(number) for number in range(25)]) > 0.7
    assert all(estimate.visible and estimate.state == "tracking" for estimate in estimates)
    assert np.mean([e.velocity[0] for e in estimates[5:]]) == pytest.approx(20, abs=8)
    assert (np.linalg.eigvalsh(estimates[-1].covariance) > 0).all()


def test_the_same_seed_gives_the_same_track(any_tracker):
    first, second = (follow(any_tracker, map(frame, range(10)), box(0)) for _ in range(2))
    assert [(e.box, e.score) for e in first] == [(e.box, e.score) for e in second]


def test_a_new_thread_gives_the_same_track(fusion):
    expected = follow(fusion, map(frame, range(10)), box(0))
    fusion.init(frame(0), box(0))
    for number in range(1, 10):
        with ThreadPoolExecutor(1) as thread:
            estimate = thread.submit(fusion.update, frame(number)).result()
        assert (estimate.box, estimate.score) == (expected[number].box, expected[number].score)


def test_correct_puts_a_tracker_back_on_its_target(any_tracker):
    follow(any_tracker, [frame(0), frame(1), frame(100)], box(0))
    any_tracker.correct(box(100))
    assert iou(any_tracker.update(frame(101)).box, box(101)) > 0.5


def test_a_covered_lens_is_not_a_target(any_tracker):
    follow(any_tracker, map(frame, range(10)), box(0))
    dark = np.random.default_rng(0).integers(0, 20, frame(0).shape, np.uint8)
    states = [any_tracker.update(dark).state for _ in range(33)]
    assert set(states[:29]) == {"occluded"}
    assert states[-1] == "lost"


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ((5, 5, 0, 10), "positive width and height"),
        ((5, 5, 10, -1), "positive width and height"),
        ((5, np.nan, 10, 10), "not finite"),
        ((400, 5, 10, 10), "outside the 320x240 image"),
        ((319, 5, 10, 10), "under 2 px"),
        ((5, 5, 10), "four numbers"),
        (None, "four numbers"),
    ],
)
def test_a_bad_box_is_refused_and_the_target_kept(fusion, bad, complaint):
    fusion.init(frame(0), box(0))
    with pytest.raises(InputError, match=complaint):
        fusion.init(frame(0), bad)
    assert iou(fusion.update(frame(1)).box, box(1)) > 0.7


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (None, "not NoneType"),
        (np.zeros((9, 9, 3), float), "dtype uint8"),
        (np.zeros((9, 9, 2), np.uint8), "grey, BGR or BGRA"),
        (np.zeros((0, 9, 3), np.uint8), "9x0 image is too small"),
    ],
)
def test_a_bad_frame_is_refused_and_the_target_kept(fusion, bad, complaint):
    fusion.init(frame(0), box(0))
    with pytest.raises(InputError, match=complaint):
        fusion.update(bad)
    assert iou(fusion.update(frame(1)).box, box(1)) > 0.7


def test_update_needs_a_target():
    with pytest.raises(InputError, match="call init"):
        create_tracker(device="cpu").update(frame(0))


@pytest.mark.parametrize(
    "odd_box", [(-20, -20, 50, 50), (10, 100, 300, 4), (50, 50, 2, 2), (0, 0, 320, 240)]
)
@pytest.mark.parametrize("level", [None, 0, 255])
def test_odd_boxes_and_blank_frames_give_bounded_estimates(any_tracker, odd_box, level):
    frames = [frame(n) if level is None else np.full_like(frame(0), level) for n in range(7)]
    for estimate in follow(any_tracker, [*frames, frame(200)], odd_box):
        assert np.isfinite([*estimate.box, *estimate.velocity, *estimate.covariance.flat]).all()
        assert 0 <= estimate.score <= 1
        assert ((estimate.box.centre >= 0) & (estimate.box.centre <= (320, 240))).all()
        assert ((estimate.box.size > 0) & (estimate.box.size <= (320, 240))).all()


def test_grey_frames_and_a_change_of_resolution(any_tracker):
    greys = [cv2.cvtColor(frame(number), cv2.COLOR_BGR2GRAY) for number in range(8)]
    estimates = follow(any_tracker, [*greys[:7], cv2.resize(greys[7], (960, 480))], box(0))
    assert iou(estimates[-1].box, box(7) * (3, 2, 3, 2)) > 0.7


def test_velocity_uses_the_stamps(fusion):
    fusion.init(frame(0), box(0), stamp=100.0)
    estimates = [fusion.update(frame(n), stamp=100 + n / 10) for n in range(1, 30)]
    assert np.mean([e.velocity[0] for e in estimates[8:]]) == pytest.approx(20 / 3, abs=2)


def test_broken_stamps_are_logged_once_and_tracking_goes_on(fusion, caplog):
    fusion.init(frame(0), box(0), stamp=5.0)
    for number, stamp in enumerate([5.0, 1.0, 0.0, 0.0, float("nan"), 1e-12, 2e-12, 1e9], 1):
        estimate = fusion.update(frame(number), stamp)
        assert estimate.visible
        assert iou(estimate.box, box(number)) > 0.7
        assert np.abs(estimate.velocity).max() < 1000
    assert caplog.text.count("stamps went") == 1
