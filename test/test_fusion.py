"""The default tracker's claims: size, honest loss, finding the target again, and look-alikes."""

import numpy as np
import pytest
from helpers import TRUTH, box, follow, frame, iou, mean_iou, with_robots

from deeptrack_ros import create_tracker
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.report import summarise
from deeptrack_ros.evaluation.tracks import Track, row_of
from deeptrack_ros.media import scene
from deeptrack_ros.parts.audit import EVERY, Audit
from deeptrack_ros.parts.box_refiner import BoxRefiner
from deeptrack_ros.parts.response import Response
from deeptrack_ros.parts.swarm import Swarm
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers.presets import PRESETS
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


def test_an_audit_widens_a_box_that_has_shrunk_onto_a_part_and_leaves_a_right_one(fusion):
    whole = Box(100, 120, 54, 72)
    squat = Box(100, 120, 70, 52)
    refiner = BoxRefiner(fusion._runtimes[1], with_robots(whole), whole)

    def audited(image, box):
        audit = Audit(refiner, whole)
        return [audit.better_box(image, box) for _ in range(EVERY)][-1]

    assert iou(audited(with_robots(whole), Box(100, 140, 54, 26)), whole) > 0.7
    assert audited(with_robots(squat), squat) is None


def test_the_particles_keep_the_target_when_a_stronger_peak_appears_nearby():
    target, region = Box(70, 70, 20, 20), Box(40, 40, 80, 80)
    ys, xs = np.mgrid[:40, :40] * 2.0 + 40
    values = np.exp(-((xs - 80) ** 2 + (ys - 80) ** 2) / 40)
    values += 1.1 * np.exp(-((xs - 108) ** 2 + (ys - 80) ** 2) / 40)
    response = Response(values.astype(np.float32), region)

    swarm = Swarm(200, 0.5, target, np.random.default_rng(0))
    mode = swarm.step(response, target.size, 1 / 30, np.zeros(2))

    assert response.best_position() == pytest.approx([108, 80], abs=0.1)
    assert mode.box.centre == pytest.approx([80, 80], abs=0.1)
    assert mode.spread[0, 0] > 10 > mode.spread[1, 1]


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


def scores(tracker, trials):
    tracks = []
    for trial in trials:
        estimates = follow(tracker, trial.frames(), trial.box)
        tracks.append((trial, Track(np.array([row_of(estimate, 0) for estimate in estimates]))))
    return summarise(tracks)["overall"]


def test_accuracy_on_real_footage_has_not_dropped(fusion, sequences):
    names = "Bird2 Crossing David Dog DragonBaby Subway tlp_DriftCar1 uav10_wakeboard10 vot_bag"
    trials = [t for name in names.split() for t in trials_of("ope", sequences[name], [], 150)]
    overall = scores(fusion, trials)
    assert overall["auc"] > 0.73
    assert overall["visible_wrong"] < 0.01
    assert overall["right_visible"] > 0.97


def test_recovery_on_real_footage_has_not_dropped(fusion, sequences):
    chosen = [sequences[name] for name in ("BlurBody", "David", "Suv", "Surfer", "vot14_bicycle")]
    overall = scores(fusion, [t for s in chosen for t in trials_of("interruption", s, chosen)])
    assert overall["absent_visible"] < 0.05
    assert overall["recovered"] > 0.9
