"""MOTChallenge's layout, and the crowd test on cases small enough to work out by hand."""

import cv2
import numpy as np
import pytest
from helpers import write_video

from deeptrack_ros import InputError
from deeptrack_ros.evaluation import sequence as sequence_module
from deeptrack_ros.evaluation.contact_sheets import save_sheets
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.failures import failures_of
from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.report import summarise
from deeptrack_ros.evaluation.tracks import Track

HERE, ELSEWHERE = [10, 10, 10, 20], [40, 10, 10, 20]
INFO = "[Sequence]\nimDir=img1\nframeRate=10\nseqLength={}\nimWidth={}\nimHeight={}\n"


def rows(person, frames, box=HERE, rest="1,1,1"):
    return "".join(f"{n + 1},{person},{','.join(map(str, box))},{rest}\n" for n in frames)


def clip(root, labels, length=60):
    """Each image's grey level is its frame's number."""
    for folder in ("gt", "img1"):
        (root / "street" / folder).mkdir(parents=True, exist_ok=True)
    for n in range(length):
        cv2.imwrite(str(root / f"street/img1/{n + 1:06d}.png"), np.full((48, 64, 3), n, np.uint8))
    (root / "street/seqinfo.ini").write_text(INFO.format(length, 64, 48))
    (root / "street/gt/gt.txt").write_text(labels)
    return find_sequences(root)[0]


def crowd_trials(sequence):
    return {trial.variant: trial for trial in trials_of("crowd", sequence, [sequence])}


def test_who_gets_a_trial_and_from_when(tmp_path):
    street = clip(
        tmp_path,
        rows(1, range(51))
        + rows(2, range(50))
        + rows(3, range(4), rest="1,1,0.79")
        + rows(3, range(4, 7), [-1, 10, 10, 20])
        + rows(3, range(7, 9), [10, 10, 2, 3.9])
        + rows(3, range(9, 170), rest="1,1,0.8")
        + rows(4, range(99), rest="0,1,1")
        + rows(5, range(99), rest="0,7,1")
        + rows(6, range(99), rest="1,3,1"),
        length=180,
    )
    spans = {name: (trial.start, trial.stop) for name, trial in crowd_trials(street).items()}
    assert spans == {"person_1": (0, 151), "person_3": (9, 180)}
    assert set(street.crowd.ids) == {1, 2, 3, 4, 5}
    assert trials_of("ope", street, [street]) == []


def test_verdicts_and_measures(tmp_path):
    labels = (
        rows(1, range(40))
        + rows(1, range(40, 45), rest="1,1,0.4")
        + rows(1, range(45, 47), rest="0,1,1")
        + rows(1, range(47, 60), [-5, 10, 10, 20])
    )
    trial = crowd_trials(clip(tmp_path, labels, length=75))["person_1"]
    assert (trial.truth[50].tolist(), trial.stamps[20]) == ([0, 10, 5, 20], 2)
    half, edge = [17, 10, 10, 20], [19, 10, 10, 20]  # IoU 0.18 and 0.05.
    right, wrong, unscored = Verdict.RIGHT, Verdict.WRONG, Verdict.UNSCORED
    for frame, verdicts in {
        0: [unscored] * 4,
        1: [right, unscored, wrong, wrong],
        40: [unscored, unscored, unscored, wrong],
        45: [unscored] * 4,
        64: [unscored] * 4,
        65: [wrong] * 4,
    }.items():
        assert trial.judge([HERE, half, edge, ELSEWHERE], frame).tolist() == verdicts

    def reported_until(stop):
        boxes = np.nan_to_num(trial.truth, nan=5)
        boxes[stop:] = np.nan
        return Track.of_boxes(boxes)

    results = [(trial, reported_until(stop)) for stop in (20, 69, 70)]
    overall = summarise(results)["overall"]
    assert [overall[key] for key in ("held", "wrong", "strayed", "gone_visible")] == pytest.approx(
        [(19 + 52 + 52) / (3 * 52), 9 / (19 + 61 + 62), 1 / 3, 9 / 30], abs=1e-5
    )
    assert [failures_of(*result) for result in results] == [{"lost": 20}, {}, {"strayed": 65}]


def test_a_sheet_shows_the_frames_around_a_failure(tmp_path):
    trial = crowd_trials(clip(tmp_path, rows(1, range(60))))["person_1"]
    save_sheets(trial, Track.of_boxes(np.array([HERE] * 35 + [ELSEWHERE] * 25)), tmp_path / "out")
    [sheet] = (tmp_path / "out").iterdir()
    tiles = cv2.imread(str(sheet)).reshape(3, 320, 4, 402, 3).swapaxes(1, 2).reshape(12, 320, -1, 3)
    assert sheet.name == "street@person_1-strayed.jpg"
    assert tiles[[0, 1, 6, 11], 290, 200, 0] == pytest.approx([0, 15, 35, 55], abs=1)
    red = (tiles[:, 30:, :, 2] > 200) & (tiles[:, 30:, :, 1] < 100)
    assert red.any((1, 2)).tolist() == [False] * 6 + [True] * 6


@pytest.mark.parametrize("frames_kept", [0, 20, 99])
def test_a_clip_is_kept_decoded_as_far_as_memory_allows(tmp_path, monkeypatch, frames_kept):
    monkeypatch.setattr(sequence_module, "MOST_BYTES_KEPT", frames_kept * 64 * 48 * 3)
    street = clip(tmp_path, rows(1, range(5, 60)))
    trial = crowd_trials(street)["person_1"]
    next(trial.frames())[:] = 255
    for file in street.footage[:frames_kept]:
        file.unlink()
    assert [frame[0, 0, 0] for frame in trial.frames()] == list(range(5, 60))


def test_mot15_has_its_visibility_estimated(tmp_path):
    boxes = [10, 10, 10, 20], [16, 5, 10, 30], [59, 10, 10, 20]
    labels = "".join(rows(n, [0], box, "1,-7.2,-2.0,0") for n, box in enumerate(boxes))
    crowd = clip(tmp_path, labels, length=1).crowd
    assert (crowd.visibility.tolist(), crowd.considered.all()) == ([0.6, 1, 0.5], True)


def test_a_video_can_stand_for_the_images_and_the_rate_is_seqinfos(tmp_path):
    write_video(tmp_path / "video.mp4", 4)
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").write_text("frame;id;x;y;w;h;c;c;v\r\n\r\n2;1;1;2;3;4,5;1;1;0,5\r\n")
    with pytest.raises(InputError, match=r"no seqinfo\.ini"):
        find_sequences(tmp_path)
    (tmp_path / "seqinfo.ini").write_text(INFO.format(5, 320, 240))
    with pytest.raises(InputError, match="gives 5 frames, but there are 4"):
        find_sequences(tmp_path)
    (tmp_path / "seqinfo.ini").write_text(INFO.format(4, 320, 240))
    [found] = find_sequences(tmp_path)
    assert (found.rate, len(list(found.frames()))) == (10, 4)
    assert (found.crowd.frames.tolist(), found.crowd.boxes.tolist()) == ([1], [[1, 2, 3, 4.5]])


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("3,1,1,1,5,5,1,1,1", "expected a frame from 1 to 2"),
        ("1,1,1,1,5,5,1,1,1", "id 1 has two boxes on frame 1"),
        ("2,1,1,1,5,5", "expected frame, id"),
        ("2,1,1,1,5,5,1,1,80", "visibility must be from 0 to 1"),
    ],
)
def test_a_label_that_does_not_fit_is_named_with_its_line(tmp_path, row, complaint):
    with pytest.raises(InputError, match=rf"gt\.txt, line 2: {complaint}"):
        clip(tmp_path, rows(1, [0]) + row, length=2)
