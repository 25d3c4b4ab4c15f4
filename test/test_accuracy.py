"""The accuracy gate, on real footage that no network was trained on.

A track is chaotic, so each limit leaves room for one trial to go the other way on another machine.
"""

import numpy as np
import pytest

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.playing import play
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.report import summarise
from deeptrack_ros.evaluation.tracks import Track, row_of
from training.corpus import HELD_OUT, all_sequences

SMALL = ["BlurCar2", "Girl", "Human7", "Suv"]


@pytest.fixture(scope="module")
def held_out(footage):
    return {s.name: s for s in all_sequences(footage.parent) if s.name in HELD_OUT}


def scores(tracker, protocol, sequences, most_frames=None):
    trials = [t for s in sequences for t in trials_of(protocol, s, sequences, most_frames)]
    tracks = (Track(np.array([row_of(e, 0) for e in play(trial, tracker)])) for trial in trials)
    return summarise(zip(trials, tracks, strict=True))["overall"]


def test_accuracy(fusion, held_out):
    overall = scores(fusion, "ope", list(held_out.values()), 100)
    assert overall["auc"] > 0.65
    assert overall["visible_wrong"] < 0.03
    assert overall["right_visible"] > 0.93


def test_a_crowd(fusion, footage):
    overall = scores(fusion, "crowd", find_sequences(footage.parent / "crowds"), 130)
    assert overall["held"] > 0.72
    assert overall["wrong"] < 0.1


def test_interruptions(fusion, held_out):
    overall = scores(fusion, "interruption", [held_out[name] for name in SMALL])
    assert overall["absent_visible"] < 0.06
    assert overall["recovered"] > 0.8


def test_steps_of_light(fusion, held_out):
    assert scores(fusion, "lighting", [held_out[name] for name in SMALL])["held"] > 0.8


@pytest.mark.parametrize("step", [3, 10])
def test_only_some_frames(fusion, held_out, step):
    sequence = held_out["Dancer2"]
    frames, truth = list(sequence.frames())[::step], sequence.truth[::step]
    fusion.init(frames[0], truth[0], 0.0)
    estimates = [fusion.update(frame, n * step / 30) for n, frame in enumerate(frames[1:], 1)]
    overlaps = overlap(np.array([estimate.box for estimate in estimates]), truth[1:])
    assert np.mean([estimate.visible for estimate in estimates] & (overlaps > 0.5)) > 0.85
