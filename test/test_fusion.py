"""The default tracker's claims: size, honest loss, finding the target again, and look-alikes."""

import numpy as np
import pytest
from helpers import TRUTH, box, follow, frame, iou, mean_iou, with_robots

from deeptrack_ros import InputError, SettingError, create_tracker
from deeptrack_ros.media import scene
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers.fusion.tuning import PRESETS
from deeptrack_ros.types import Box, Picture


@pytest.fixture(scope="module", params=PRESETS)
def any_preset(request):
    return create_tracker(device="cpu", preset=request.param)


BLACK = np.zeros_like(frame(0))


def test_the_demo_scene(any_preset):
    estimates = follow(any_preset, map(scene.render, range(scene.FRAMES)), TRUTH[0])
    in_sight = np.array([scene.share_in_sight(number) for number in range(scene.FRAMES)])
    visible = np.array([estimate.visible for estimate in estimates])

    assert not visible[in_sight == 0].any()
    assert visible[in_sight == 1].mean() > 0.97
    assert {estimate.state for estimate in estimates} == {"tracking", "occluded", "lost"}
    for number in (100, 200, 449):  # Grown, past the pillar, and back from the other side.
        assert iou(estimates[number].box, TRUTH[number]) > 0.75


def test_uncertainty_grows_while_the_target_is_hidden(fusion):
    estimates = follow(fusion, [*map(frame, range(5)), *[BLACK] * 20], box(0))
    seen, just_hidden, long_hidden = (np.trace(estimates[n].covariance) for n in (4, 7, 24))
    assert seen < just_hidden < long_hidden


def test_a_sudden_pan_past_the_window_loses_no_frame(fusion):
    views = [np.roll(scene.render(0), shift, 1) for shift in (0, 0, 0, 140, 140)]
    estimates = follow(fusion, views, TRUTH[0])
    assert all(estimate.visible for estimate in estimates)
    assert iou(estimates[3].box, TRUTH[0] + (140, 0, 0, 0)) > 0.7


def with_twin(number, twin_x):
    """The scene, with a copy of the robot standing still in it."""
    image = frame(number).copy()
    robot, empty = frame(60)[125:185, 60:110], frame(270)[125:185, 60:110]
    np.copyto(image[165:225, twin_x : twin_x + 50], robot, where=(robot != empty).any(2)[..., None])
    return image


@pytest.mark.parametrize("twin_x", [20, 250])
def test_a_look_alike_that_stays_is_not_taken_for_the_target_that_left(any_preset, twin_x):
    numbers = [*range(20, 90), *[270] * 60, *range(360, 380)]
    estimates = follow(any_preset, (with_twin(number, twin_x) for number in numbers), box(20))

    assert mean_iou(estimates[:70], [box(number) for number in numbers[:70]]) > 0.75
    assert not any(estimate.visible for estimate in estimates[72:130])
    assert estimates[-1].visible
    assert iou(estimates[-1].box, box(379)) > 0.6


def robot_at(x, y=150):
    return np.array([x, y, 36.0, 48.0])


@pytest.mark.parametrize("gap", [2, 20])
def test_a_target_that_vanishes_beside_its_twin_is_not_replaced(any_preset, gap):
    def twin(number):
        return robot_at(96 + gap + number)

    together = [with_robots(robot_at(60 + number), twin(number)) for number in range(20)]
    alone = [with_robots(twin(number)) for number in range(20, 140)]
    estimates = follow(any_preset, together + alone, robot_at(60))
    assert all(estimate.visible for estimate in estimates[:20])
    assert not any(estimate.visible for estimate in estimates[20:])


def test_a_target_behind_a_pole_is_occluded_and_taken_up_on_the_far_side(any_preset):
    def view(number):
        image = with_robots(robot_at(60 + 2 * number))
        image[:, 130:180] = frame(0)[:, 166:216]
        return image

    estimates = follow(any_preset, map(view, range(80)), robot_at(60))
    assert {estimate.state for estimate in estimates[35:43]} == {"occluded"}
    for number in range(60, 80):
        assert estimates[number].visible
        assert iou(estimates[number].box, robot_at(60 + 2 * number)) > 0.6


@pytest.mark.parametrize("patch", [(50, 10, 25, 25), (150, 150, 20, 20)])
def test_the_box_does_not_drift_on_a_still_image(any_preset, patch):
    last = follow(any_preset, [frame(7)] * 40, patch)[-1]
    assert last.visible
    assert iou(last.box, patch) > 0.9


def test_a_black_frame_just_after_init_changes_nothing_later(fusion):
    rest = [*map(frame, range(2, 30)), *[frame(270)] * 60, *map(frame, range(30, 45))]
    plain, blinked = (follow(fusion, [frame(0), x, *rest], box(0)) for x in (frame(1), BLACK))
    assert not blinked[1].visible
    assert [e.visible for e in blinked[2:]] == [e.visible for e in plain[2:]]
    assert not any(estimate.visible for estimate in blinked[30:90])
    assert iou(blinked[-1].box, plain[-1].box) > 0.85


@pytest.mark.parametrize("gains", [0.15, 3, (0.7, 1, 1.3)])
def test_a_step_of_light_loses_no_frame(fusion, gains):
    lit = [np.uint8(np.minimum(frame(n) // 2 * np.array(gains), 255)) for n in range(10, 30)]
    estimates = follow(fusion, [*(frame(n) // 2 for n in range(10)), *lit], box(0))
    assert all(estimate.visible for estimate in estimates)
    assert iou(estimates[-1].box, box(29)) > 0.7


def test_the_mask_holds_the_target_and_not_what_covers_it(fusion):
    target, covered = robot_at(100), with_robots(robot_at(100))
    covered[:, 124:170] = frame(0)[:, 168:214]
    follow(fusion, [with_robots(target), covered], target)
    mask, region = fusion.internals.mask, fusion.internals.region

    def at(x, y):
        return mask[
            tuple(((np.array([x, y]) - region[:2]) / region.size * len(mask)).astype(int))[::-1]
        ]

    assert at(114, 178) > 0.5 > max(at(131, 178), at(85, 178))


def test_correct_moves_the_box_and_keeps_what_was_learned(fusion):
    twin = robot_at(110)
    follow(fusion, [with_robots(robot_at(60), twin)] * 10, robot_at(60))
    fusion.update(with_robots(robot_at(250, 60), twin))
    with pytest.raises(InputError, match="outside"):
        fusion.correct((400, 0, 10, 10))
    assert fusion.correct(robot_at(250, 60)).box == tuple(robot_at(250, 60))

    estimate = fusion.update(with_robots(robot_at(252, 60), twin))
    assert estimate.visible
    assert iou(estimate.box, robot_at(252, 60)) > 0.7
    # A fresh start would not know the twin for a distractor.
    assert not any(fusion.update(with_robots(twin)).visible for _ in range(30))


def test_a_poor_detection_moves_no_box_and_erases_nothing(fusion):
    twin, target = robot_at(110), robot_at(60)
    both = with_robots(target, twin)
    follow(fusion, [both] * 10, target)
    with pytest.raises(InputError, match="9 s old"):
        fusion.suggest(both, [twin], age=9)
    fusion.suggest(both, [target * (1, 1, 1, 0.5)])
    assert min(iou(fusion.update(both).box, target) for _ in range(5)) > 0.75
    assert not any(fusion.update(with_robots(twin)).visible for _ in range(30))


@pytest.mark.parametrize("name", ["without", "box_weights"])
def test_a_retired_setting_is_named_with_what_to_do(name):
    with pytest.raises(SettingError, match=f"'{name}' is gone: remove it"):
        create_tracker(**{name: "none"})


@pytest.mark.parametrize(("give_up_after", "found_again"), [(2, False), (0, True)])
def test_giving_up(give_up_after, found_again):
    tracker = create_tracker(device="cpu", give_up_after=give_up_after)
    session = Session(tracker, SessionSettings())
    session.request(Request(Box(*box(0))))
    for stamp, image in enumerate([frame(0), frame(1), BLACK, BLACK, BLACK]):
        session.process(Picture.of(image), stamp)
    assert bool(session.reports) == found_again
    answers = [session.process(Picture.of(frame(2)), 5 + n / 30) for n in range(10)]
    assert [report.estimate.visible for report in answers[-1].reports] == [True] * found_again
