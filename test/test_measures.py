"""Protocols and measures, on cases small enough to work out by hand."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import box, frame, iou, write_video

from deeptrack_ros.evaluation.failures import failures_of
from deeptrack_ros.evaluation.metrics import measure
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.report import summarise
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.evaluation.tracks import Track

SQUARE, GONE = [0.0, 0.0, 30.0, 30.0], [np.nan] * 4


def trials(protocol, truth, footage=Path(), **options):
    sequence = Sequence("s", footage, np.array(truth), **options)
    return trials_of(protocol, sequence, [sequence])


def values(trial, boxes, visible):
    track = Track.of_boxes(np.array(boxes, float))
    track.rows[:, 5:9] = [[seen, 25, 0, 25] for seen in visible]
    return {name: share.value for name, share in measure(trial, track).items()}


def test_one_pass_measures():
    boxes = [SQUARE, [9, 0, 30, 30], [100, 0, 30, 30], SQUARE, SQUARE]
    truth, visible = [SQUARE, SQUARE, SQUARE, SQUARE, GONE], [1, 1, 1, 0, 1]
    got = values(*trials("ope", truth), boxes, visible)
    assert got["auc"] == pytest.approx((20 + 11 + 0 + 20) / 21 / 4)
    assert (got["precision"], got["f_score"], got["visible_wrong"]) == (3 / 4, 1 / 2, 1 / 2)
    assert (got["right_visible"], got["in_ellipse"]) == (2 / 3, 1 / 2)

    # Where labels are sparse, a box on an unlabelled frame is no mistake.
    sparse = trials("ope", truth, unlabelled=np.isnan(truth).any(1))
    assert values(*sparse, boxes, visible)["f_score"] == 4 / 7


@pytest.mark.parametrize(("back_at", "recovered"), [(150, 1), (151, 0)])
def test_interruption_measures(back_at, recovered):
    visible = [number < 65 or number >= back_at for number in range(195)]
    got = values(trials("interruption", [SQUARE] * 200)[0], [SQUARE] * 195, visible)
    assert (got["absent_visible"], got["recovered"]) == (2 / 42, recovered)


def test_interruptions_need_195_labelled_frames_and_replace_only_the_gap(tmp_path):
    assert (
        trials("interruption", [SQUARE] * 194) == trials("interruption", [SQUARE, GONE] * 200) == []
    )
    truth = [box(min(number, 104)) for number in range(195)]
    runs = trials("interruption", truth, write_video(tmp_path / "clip.mp4", 195))
    plain = list(runs[0].sequence.frames())
    for run in runs:
        played = list(run.frames())
        changed = [n for n in range(195) if (played[n] != plain[n]).any()]
        assert changed == list(range(60, 105))

    def orange(image):
        return (image[..., 2] > image[..., 0].astype(int) + 150).sum()

    assert (run.variant, orange(played[80])) == ("hide", 0)
    assert orange(frame(80)) > 100


def test_sre_has_twelve_nearby_starts():
    boxes = {trial.box for trial in trials("sre", [SQUARE] * 5)}
    assert len(boxes) == 12
    assert all(0.63 < iou(start, SQUARE) < 0.83 for start in boxes)


def test_tre_has_twenty_starts_where_the_target_is_present():
    starts = [trial.start for trial in trials("tre", [SQUARE] * 50 + [GONE] * 50 + [SQUARE] * 50)]
    assert (len(set(starts)), starts[0], starts[-1]) == (20, 0, 130)
    assert not set(starts) & set(range(50, 100))


def still(tmp_path, level, length):
    cv2.imwrite(str(tmp_path / "still.png"), np.full((40, 100, 3), level, np.uint8))
    return [tmp_path / "still.png"] * length


def track_of(trial, visible):
    return Track.of_boxes(np.where(np.array(visible)[:, None], trial.box, np.nan))


def test_a_slow_cover_hides_as_much_of_the_target_as_its_labels_say(tmp_path):
    [trial] = trials("slow_cover", [[40, 10, 20, 20]], still(tmp_path, 5, 1), rate=10)
    frames = np.array(list(trial.frames()))
    showing = (frames[:, 10:30, 40:60].max(-1) < 20).mean((1, 2))
    assert (len(frames), trial.stamps[30]) == (290, 1)
    assert showing == pytest.approx(trial.labels.visibility, abs=0.06)
    assert showing[[19, 110, 169, 200]].tolist() == [1, 0, 0, 1]
    assert frames[65, 20, 42].max() > 20 > frames[65, 20, 58].max()
    assert np.diff(frames[:2].astype(int), axis=0).std() == pytest.approx(2 * 2**0.5, rel=0.1)


@pytest.mark.parametrize(("hidden", "failed"), [(range(116, 260), 0), (range(117, 261), 1)])
def test_slow_cover_measures(hidden, failed):
    [trial] = trials("slow_cover", [SQUARE])
    track = track_of(trial, [number not in hidden for number in range(290)])
    got = summarise([(trial, track)])["overall"]
    assert (got["taken"], got["found_again"]) == (failed, 1 - failed)
    assert list(failures_of(trial, track)) == ["taken", "lost"] * failed


def test_lighting_steps_at_frame_40(tmp_path):
    assert trials("lighting", [SQUARE] * 139) == []
    runs = trials("lighting", [SQUARE] * 150, still(tmp_path, 100, 150))
    pixels = {run.variant: [frame[0, 0].tolist() for frame in run.frames()] for run in runs}
    after = {"steady": [100] * 3, "dark": [15] * 3, "bright": [255] * 3, "tint": [70, 100, 130]}
    assert pixels == {kind: [[100] * 3] * 40 + [pixel] * 100 for kind, pixel in after.items()}


def test_a_lighting_step_counts_only_for_a_seed_that_holds_without_it():
    held_until = {"steady": (105, 104), "dark": (104, 140), "bright": (105, 0), "tint": (140, 0)}
    results = [
        (trial, track_of(trial, np.arange(140) < stop))
        for trial in trials("lighting", [SQUARE] * 140)
        for stop in held_until[trial.variant]
    ]
    got = summarise(results)["overall"]
    assert [got[f"held{kind}"] for kind in ("", "_dark", "_bright", "_tint")] == [0.66667, 0, 1, 1]


def test_reliability_is_the_share_of_right_boxes_by_score():
    [trial] = trials("ope", [SQUARE] * 5 + [GONE])
    track = Track.of_boxes(np.array([SQUARE] * 4 + [[20, 0, 30, 30], SQUARE]))
    track.rows[:, 4] = 1, 1, 0.9, 0.25, 0.5, 0.95
    assert summarise([(trial, track)])["reliability"] == [
        {"from": 0.2, "to": 0.3, "boxes": 1, "mean_score": 0.25, "right": 1},
        {"from": 0.9, "to": 1.0, "boxes": 3, "mean_score": 0.95, "right": 0.66667},
    ]
