"""Protocols and measures, on cases small enough to work out by hand."""

from pathlib import Path

import numpy as np
import pytest
from helpers import box, frame, iou, write_video

from deeptrack_ros.evaluation.metrics import measure
from deeptrack_ros.evaluation.protocols import trials_of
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
    assert values(*trials("ope", truth, sparse=True), boxes, visible)["f_score"] == 4 / 7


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
