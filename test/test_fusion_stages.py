"""Each stage of `fusion` by itself."""

import dataclasses
import itertools

import numpy as np
import pytest
from helpers import box, frame, iou, with_robots

from deeptrack_ros import Box, ModelError, create_tracker
from deeptrack_ros.trackers.fusion import tracks
from deeptrack_ros.trackers.fusion.candidates import find_candidates, likeness
from deeptrack_ros.trackers.fusion.ego_motion import EgoMotion
from deeptrack_ros.trackers.fusion.memory import Gallery, TemplateMemory
from deeptrack_ros.trackers.fusion.particles import ParticleSet
from deeptrack_ros.trackers.fusion.phase import Phase, Verdict, transition
from deeptrack_ros.trackers.fusion.search import Search
from deeptrack_ros.trackers.fusion.template_step import TemplateStep
from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.fusion.windows import Frame, window

TUNING = Tuning()
SIZE, STILL, PERIOD = np.array([320.0, 240.0]), np.zeros(2), 1 / 30
CLEAR, OVERLAPPED, UNSURE, HIDDEN, EXITED = Phase


def descriptor(angle):
    return np.float32([[np.cos(angle), np.sin(angle)]] * 2)


def test_there_are_at_most_forty_hand_set_values():
    assert len(dataclasses.fields(Tuning)) <= 40


@pytest.mark.parametrize(
    ("before", "score", "unobstructed", "inside", "turned", "after"),
    [
        (CLEAR, 0.99, True, True, False, CLEAR),
        (CLEAR, 0.99, False, True, False, OVERLAPPED),
        (CLEAR, 0.6, True, True, False, UNSURE),
        (CLEAR, 0.4, True, True, False, HIDDEN),
        (CLEAR, 0.4, True, False, False, EXITED),
        (OVERLAPPED, 0.99, True, True, False, CLEAR),
        (UNSURE, 0.99, True, False, False, CLEAR),
        (HIDDEN, 0.99, True, True, False, UNSURE),
        (HIDDEN, 0.1, True, True, False, HIDDEN),
        (HIDDEN, 0.1, True, False, False, EXITED),
        (EXITED, 0.1, True, True, False, EXITED),
        (EXITED, 0.1, True, True, True, HIDDEN),
        (EXITED, 0.1, True, False, True, EXITED),
        (EXITED, 0.99, True, False, False, UNSURE),
    ],
)
def test_transitions(before, score, unobstructed, inside, turned, after):
    assert transition(before, Verdict(score, unobstructed, inside, turned), TUNING) is after


def test_the_assignment_is_near_the_exact_one():
    random = np.random.default_rng(0)
    for odds in np.exp(random.normal(0, 2, (30, 3, 3))):
        exact, total = np.zeros((3, 3)), 0
        for columns in itertools.product(range(-1, 3), repeat=3):
            pairs = [(row, column) for row, column in enumerate(columns) if column >= 0]
            if len({column for _, column in pairs}) == len(pairs):
                total += (weight := np.prod([odds[pair] for pair in pairs]))
                for pair in pairs:
                    exact[pair] += weight
        assert tracks.assignment(odds) == pytest.approx(exact / total, abs=0.2)


def cross(second_look):
    """Two objects pass through each other. Returns their tracks; the first began as the target."""
    looks = np.stack([descriptor(0), descriptor(second_look)])
    followed = tracks.Tracks(np.array([60.0, 100, 20, 40]), looks[0], TUNING)
    for step in range(1, 60):
        boxes = np.array([[60.0 + 3 * step, 100, 20, 40], [240 - 3 * step, 100, 20, 40]])
        seen = 1 if abs(step - 30) < 3 else 2
        followed.predict(PERIOD, STILL)
        followed.associate(boxes[-seen:], looks[-seen:], SIZE)
        if step < 20:
            followed.confirm(0, 0.99)
    return followed.rows


@pytest.mark.parametrize("second_look", [0, 1.2], ids=["twins", "different"])
def test_tracks_keep_target_and_distractor_apart_through_a_crossing(second_look):
    target, other, *_ = cross(second_look)
    assert target[tracks.LINEAGE] > target[tracks.DISTRACTOR]
    assert other[tracks.DISTRACTOR] > other[tracks.LINEAGE]


def test_the_number_of_tracks_is_bounded_and_the_target_is_kept():
    followed = tracks.Tracks(np.array([5000.0, 0, 20, 40]), descriptor(0), TUNING)
    for step in range(100):
        followed.predict(PERIOD, STILL)
        followed.associate(np.array([[-500.0 * step, 0, 20, 40]]), descriptor(2)[None], SIZE)
    assert len(followed.rows) == TUNING.most_tracks
    assert followed.rows[:, tracks.LINEAGE].max() == 1


def test_a_great_crowd_does_not_push_out_the_hidden_targets_track():
    followed = tracks.Tracks(np.array([5000.0, 0, 20, 40]), descriptor(0), TUNING)
    crowd = np.array([[50.0 * n, 0, 20, 40] for n in range(60)])
    followed.associate(crowd, np.stack([descriptor(2)] * 60), SIZE)
    assert followed.rows[:, tracks.LINEAGE].max() == 1


def test_particles_support_the_place_that_continues_the_motion_and_follow_the_camera():
    def at(x):
        return Box(x, 100, 20, 20)

    particles = ParticleSet(at(0), 200, 0.5, np.random.default_rng(0), TUNING)
    for step in range(1, 30):
        particles.predict(PERIOD, STILL)
        particles.update(at(3 * step), 1)
    for _ in range(10):
        particles.predict(PERIOD, STILL)
    ahead, behind = particles.support(np.array([at(115), at(87)]))
    assert ahead > 10 * behind
    before = particles.box
    particles.predict(1e-4, np.array([50.0, 0]))
    assert particles.box.x - before.x == pytest.approx(50, abs=2)


def test_ego_motion_measures_a_pan_and_not_a_cut():
    ego = EgoMotion(Frame(frame(0)), TUNING.ego_match)
    assert ego.shift(Frame(np.roll(frame(0), 30, 1)), PERIOD) == pytest.approx([30, 0], abs=2)
    noise = np.random.default_rng(0).integers(0, 256, frame(0).shape, np.uint8)
    assert not ego.shift(Frame(noise), PERIOD).any()


def test_the_tone_curve_undoes_a_change_of_exposure():
    bright, dark = (Frame(image).cut(Box(*box(0)), 32, 32) for image in (frame(0), frame(0) // 5))
    assert np.abs(bright.astype(int) - dark).mean() < 8


def test_anchors_do_not_drift_with_later_views():
    gallery = Gallery(descriptor(0), TUNING)
    for angle in np.linspace(0, 2, 200):
        gallery.learn(descriptor(angle))
    anchors, _, views, _ = gallery.likeness(np.stack([descriptor(a) for a in (0, 1, 2)]))
    assert anchors == pytest.approx(np.cos([0, 1, 2]), abs=0.03)
    assert views == pytest.approx([1, 1, 1], abs=0.1)


def test_candidates_are_the_target_and_its_neighbour_and_identity_tells_them_apart(fusion):
    networks, target, other = fusion._networks, Box(100, 150, 36, 48), Box(140, 150, 36, 48)
    first, both = Frame(with_robots(target)), Frame(with_robots(target, other, tints=(0, 1)))
    response = networks.locate(both, target, TemplateMemory(networks, first, target).templates)
    found = find_candidates(both, [response], networks, TUNING)
    assert iou(found.boxes[0], target) > 0.7
    assert iou(found.boxes[1], other) > 0.6
    alike = likeness(found.descriptors, networks.describe(first, np.array([target])))[..., 0]
    assert (alike[:, 0] > alike[:, 1] + 0.05).all()


def test_the_search_finds_the_target_first_and_then_moves_on():
    search, here, there = Search(TUNING), Box(30, 150, 36, 48), Box(250, 60, 36, 48)
    search.remember(Frame(with_robots(here)), here)
    first, second = (search.propose(Frame(with_robots(there)), here, PERIOD, None) for _ in "ab")
    assert iou(window(first), there) > 0.3
    assert iou(second, there) < 0.5


def test_a_template_step_follows_an_unchanged_target_and_no_other():
    start = Box(100, 150, 36, 48)
    step, moved = TemplateStep(with_robots(start), start), start.moved(np.array([3, 0]))
    found, match = step.align(with_robots(moved), start)
    assert found == pytest.approx(moved, abs=0.7)
    assert match > TUNING.template_match > step.align(with_robots(), start).match


def test_a_folder_without_the_networks_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"encoder\.onnx cannot be loaded"):
        create_tracker(fusion_weights=tmp_path)
