"""The simulated detector, and the crowd test that uses it."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import box, iou, write_images

from deeptrack_ros.cli.main import main
from deeptrack_ros.evaluation import detector, playing
from deeptrack_ros.evaluation.botsort import BotSort
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.playing import play
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.targets.session import Session

STRANGER = [240, 20, 30, 60]


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """The robot, labelled for 52 of 75 frames, and before it a stranger who is not considered."""
    folder = tmp_path_factory.mktemp("street")
    write_images(folder / "img1", range(75))
    (folder / "seqinfo.ini").write_text(
        "[Sequence]\nframeRate=30\nseqLength=75\nimWidth=320\nimHeight=240\n"
    )
    rows = [[n + 1, 1, *STRANGER, 0, 1, 1] for n in range(75)]
    rows += [[n + 1, 2, *box(n), 1, 1, 1] for n in range(52)]
    (folder / "gt").mkdir()
    np.savetxt(folder / "gt/gt.txt", rows, "%g", ",")
    return folder


def trial_in(folder, frames=None):
    dataset = find_sequences(folder)
    [trial] = trials_of("crowd_detector", dataset[0], dataset, frames)
    return trial


def test_the_detector_misses_and_errs_as_stated():
    boxes, visibility = np.tile([100.0, 100, 50, 200], (4000, 1)), np.tile([0.39, 0.4], 2000)
    found = detector.detect(boxes, visibility, np.random.default_rng(0))
    assert len(found) / 2000 == pytest.approx(0.9, abs=0.02)
    assert np.std([d.box for d in found], 0) == pytest.approx([2, 8, 2, 8], rel=0.06)
    assert {round(d.score, 2) for d in found} == {0.68}
    assert [detector.period_at(rate) for rate in (3, 7, 14, 30)] == [1, 1, 1, 3]


def test_detections_reach_the_session_one_period_late(street, fusion, monkeypatch):
    stamps, arrivals = [], []

    class Watched(Session):
        def suggest(self, detections, stamp):
            arrivals.append((stamps.index(stamp), len(stamps)))
            super().suggest(detections, stamp)

        def process(self, picture, stamp):
            stamps.append(stamp)
            return super().process(picture, stamp)

    monkeypatch.setattr(playing, "Session", Watched)
    estimates = list(play(trial_in(street, 10), fusion))
    assert arrivals == [(0, 3), (3, 6), (6, 9)]
    assert len(estimates) == 10
    assert all(e.visible and iou(e.box, box(n)) > 0.5 for n, e in enumerate(estimates))


def test_the_command_runs_both_crowd_tests(street, tmp_path):
    options = f"--protocol crowd crowd_detector --frames 6 --output {tmp_path}"
    assert main(["eval", str(street), *options.split()]) == 0
    report = json.loads((tmp_path / "report.json").read_text())["protocols"]
    held = {protocol: report[protocol]["fusion"]["overall"]["held"] for protocol in report}
    assert held == {"crowd": 1, "crowd_detector": 1}


@pytest.mark.skipif(not find_spec("trackers"), reason="needs the optional trackers package")
def test_botsort_keeps_to_its_person_and_runs_only_with_the_detector(street, tmp_path, capsys):
    trial = trial_in(street)
    estimates = list(play(trial, BotSort(threads=1)))
    seen = [n for n, estimate in enumerate(estimates) if estimate.visible]
    assert len(seen) > 40
    assert max(seen) < 54
    assert all(iou(estimates[n].box, box(n)) > 0.5 for n in seen)

    options = f"--protocol crowd --tracker botsort --output {tmp_path}"
    assert main(["eval", str(street), *options.split()]) == 1
    assert "nothing would be measured for botsort" in capsys.readouterr().err
