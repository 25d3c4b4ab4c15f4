"""The published methods, and each of their variants."""

import numpy as np
import pytest
from helpers import box, follow, frame, mean_iou

from deeptrack_ros import Box, create_tracker
from deeptrack_ros.boxes import shared_area
from deeptrack_ros.filters.hcft_filters import coarse_to_fine, window_size
from deeptrack_ros.trackers.two_stream.flow import coloured_flow
from deeptrack_ros.trackers.two_stream.stream import Stream, draw_negatives

LIGHT = {"backbone": "mobilenetv3", "device": "cpu"}


def track(name, count=16, step=2, **settings):
    numbers = range(0, count * step, step)
    estimates = follow(create_tracker(name, **settings), map(frame, numbers), box(0))
    return estimates, mean_iou(estimates, [box(number) for number in numbers])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("hcft", {"count": 4}),
        ("hcft", {"backbone": "resnet18", "count": 6}),
        ("hcft", {**LIGHT, "layer_fusion": "coarse_to_fine"}),
        ("two_stream", {"head": "fc"}),
        ("two_stream", {"motion_weight": 0, "update_models": False, "scales": 1}),
    ],
)
def test_variant_follows_the_target(name, settings):
    assert track(name, **settings)[1] > 0.65


@pytest.mark.parametrize(
    ("size", "window"), [((20, 30), (56, 84)), ((20, 50), (56, 70)), ((90, 90), (180, 180))]
)
def test_hcft_window_follows_the_authors_rule(size, window):
    assert window_size(Box(0, 0, *size), frame(0)) == pytest.approx(window)


def test_coarse_to_fine_takes_the_fine_peak_that_is_near_the_deep_one():
    layers = np.zeros((3, 28, 28), np.float32)
    layers[2, 10, 10] = layers[1, 11, 10] = layers[0, 11, 11] = 1
    layers[0, 20, 20] = 5
    assert np.unravel_index(coarse_to_fine(layers).argmax(), (28, 28)) == (11, 11)


def test_dcpf_shared_pass_agrees_with_a_pass_for_each_particle():
    shared, _ = track("dcpf", count=8, particles=10, **LIGHT)
    reference, _ = track("dcpf", count=8, particles=10, cnn_pass="per_particle", **LIGHT)
    assert mean_iou(shared, [estimate.box for estimate in reference]) > 0.93


def test_negatives_hold_under_a_fifth_of_the_target():
    target = Box(70, 70, 50, 50)
    for seed in range(20):
        negatives = draw_negatives(target, np.random.default_rng(seed))
        assert len(negatives) == 50
        assert shared_area(negatives, np.array(target)).max() < 0.2 * 50 * 50


def test_flow_colours_only_what_moved():
    flow = coloured_flow(frame(30), frame(34)).astype(int)
    x, y = Box(*box(34)).centre.astype(int)
    assert np.ptp(flow[y, x]) > 150
    assert np.ptp(flow[30, 280]) < 15


def test_two_stream_retrains_on_the_papers_schedule(monkeypatch):
    tracker, trained, train = create_tracker("two_stream", device="cpu"), [], Stream.train

    def record(stream):
        trained.append((stream, tracker._number))
        train(stream)

    monkeypatch.setattr(Stream, "train", record)
    estimates = follow(tracker, map(frame, range(53)), box(0))

    unsure = {n for n, estimate in enumerate(estimates) if n > 4 and estimate.score < 0.85}
    assert [n for stream, n in trained if stream is tracker._motion] == list(range(4, 53, 4))
    assert {n for stream, n in trained if stream is tracker._appearance} == {4, 50} | unsure


def test_two_stream_scale_search_follows_a_growing_target():
    estimates, _ = track("two_stream", count=50)
    assert estimates[-1].box.h > 1.25 * box(0)[3]
