"""What `deeptrack eval` stored in earlier releases, and what it may write over."""

import json
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from helpers import ROOT, rows_of, write_images

from deeptrack_ros.cli.main import main

# Written by 0.1.0 from the footage below: deeptrack eval data --tracker fusion kcf --seeds 2
STORED = ROOT / "test/stored/eval-0.1.0"
# The target jumps out of the frame.
NUMBERS = [60, 61, 62, 63, 270, 270, 270, 270]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_images(Path("data/robot/img"), NUMBERS, "{:04d}.ppm")
    Path("data/robot/groundtruth_rect.txt").write_text(rows_of(NUMBERS))
    shutil.copytree(STORED, "old")


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def report_in(folder):
    return json.loads(Path(folder, "report.json").read_text())


def assert_same_figures(summary, label):
    stored = report_in(STORED)["protocols"]["ope"][label]
    assert {part: summary[part] for part in stored} == stored


def test_results_of_0_1_0_give_every_figure_that_they_gave_then():
    before = contents("old")
    assert main(["eval", "data", "--published", "old"]) == 0
    for label in ("fusion", "kcf"):
        assert_same_figures(report_in("results")["protocols"]["ope"][f"old: {label}"], label)
    assert contents("old") == before


@pytest.mark.skipif(not hasattr(cv2, "TrackerKCF"), reason="needs opencv-contrib")
def test_a_run_resumes_in_a_folder_of_0_1_0(monkeypatch):
    [run] = [run for run in report_in("old")["runs"].values() if run["label"] == "kcf"]
    monkeypatch.setattr(cv2, "__version__", run["opencv"])
    before = contents("old/boxes")
    assert main(["eval", "data", "--tracker", "kcf", "--output", "old"]) == 0
    assert_same_figures(report_in("old")["protocols"]["ope"]["kcf"], "kcf")
    assert contents("old/boxes") == before


def test_frames_that_vot_did_not_label_are_left_out():
    shutil.copytree("data/robot/img", "vot/robot/color")
    Path("mine").mkdir()
    Path("mine/robot.txt").write_text("10,10,30,30\n" * 8)
    Path("vot/robot/groundtruth.txt").write_text("10,10,30,30\n" * 3 + "0\n" * 4 + "nan\n")
    assert main(["eval", "vot", "--published", "mine"]) == 0
    assert report_in("results")["protocols"]["ope"]["mine"]["overall"]["visible_wrong"] == 1 / 4


@pytest.mark.parametrize("output", ["old", "data", "data/robot/img", "link", "theirs"])
def test_inputs_and_other_peoples_files_are_not_written_to(capsys, output):
    for folder in ("data", "data/robot/img", "theirs"):
        Path(folder, "boxes").mkdir(parents=True)
    Path("theirs/report.json").write_text("{}")
    Path("link").symlink_to("old")
    before = contents(".")
    assert main(["eval", "data", "--published", "old", "--output", output]) == 1
    assert "holds other files" in capsys.readouterr().err
    assert contents(".") == before


@pytest.mark.parametrize(("room", "written"), [(500, []), (15_000, ["report.json"])])
def test_an_output_that_cannot_be_written_fails_and_leaves_no_half_file(room, written):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    Path("mine").mkdir()
    Path("mine/robot.txt").write_text(rows_of(NUMBERS))
    command = [sys.executable, "-B", "-m", "deeptrack_ros.cli.main", "eval", "data"]
    done = subprocess.run(
        [*command, "--published", "mine"], capture_output=True, text=True, preexec_fn=limit_files
    )
    assert (done.returncode, "File too large" in done.stderr) == (1, True)
    assert [file.name for file in contents("results")] == written
