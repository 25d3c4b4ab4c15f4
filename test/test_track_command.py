import csv
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT, box, iou, write_images, write_video

from deeptrack_ros.boxes import describe
from deeptrack_ros.cli.main import main
from deeptrack_ros.evaluation.annotations import read_boxes
from deeptrack_ros.media.sources import open_source

ROI = describe(box(0))


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return str(write_video(tmp_path / "clip.mp4", 12, rate=10))


def test_video_to_boxes_and_an_annotated_video(clip):
    assert main(["track", clip, "--roi", ROI, "--output", "b.csv", "--video", "a.mp4"]) == 0

    rows = list(csv.DictReader(Path("b.csv").read_text().splitlines()))
    assert [float(row["stamp"]) for row in rows] == pytest.approx([n / 10 for n in range(12)])
    assert {row["state"] for row in rows} == {"tracking"}
    assert iou(read_boxes(Path("b.csv"))[-1], box(11)) > 0.7
    annotated = open_source("a.mp4")
    assert (annotated.count, annotated.rate) == (12, 10)


def test_a_folder_plays_in_natural_order_and_skips_a_bad_image(tmp_path, capsys, caplog):
    write_images(tmp_path, range(0, 48, 4), name="shot{}.PNG")
    (tmp_path / "shot5.PNG").write_text("damaged")
    assert main(["track", str(tmp_path), "--roi", ROI]) == 3

    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [int(row["frame"]) for row in rows] == [0, 1, 2, 3, *range(5, 12)]
    assert iou([rows[-1][key] for key in "xywh"], box(44)) > 0.7
    assert "shot5.PNG" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("missing.mp4 --roi 1,1,9,9", "missing.mp4 does not exist"),
        ("kept.csv --roi 1,1,9,9", "not a video"),
        (". --roi 1,1,9,9", "holds no images"),
        ("clip.mp4 --roi 1,1,9", "four numbers"),
        ("clip.mp4 --roi 500,1,9,9 --output kept.csv --overwrite", "outside the 320x240 image"),
        ("clip.mp4 --roi 1,1,9,9 --output kept.csv", "add --overwrite"),
        ("clip.mp4 --roi 1,1,9,9 --video clip.mp4 --overwrite", "named twice"),
        ("clip.mp4 --roi 1,1,9,9 --video a.gif", "must end in one of"),
        ("clip.mp4 --roi 1,1,9,9 --output nowhere/b.csv", "no folder nowhere"),
        ("clip.mp4 --roi 1,1,9,9 --threads 0", "threads must be"),
        ("clip.mp4 --roi 1,1,9,9 --start 2 --end 1", "must be after --start"),
        ("clip.mp4 --save-frame first.gif", "must end in one of"),
        ("clip.mp4 --save-frame first.png --video a.mp4", "takes no other output"),
    ],
)
def test_mistakes_are_named_and_lose_nothing(clip, capsys, arguments, complaint):
    Path("kept.csv").write_text("precious")
    assert main(["track", *arguments.split()]) == 1
    assert complaint in capsys.readouterr().err
    assert Path("kept.csv").read_text() == "precious"
    assert open_source(clip).count == 12


def test_an_interrupted_run_leaves_readable_outputs(tmp_path, fusion):
    command = [
        Path(sys.executable).with_name("deeptrack"),
        "track",
        "demo",
        "--roi",
        "66,218,48,64",
    ]
    video = tmp_path / "a.mp4"
    with subprocess.Popen([*command, "--output", "b.csv", "--video", video], cwd=tmp_path) as run:
        while run.poll() is None and not video.exists():
            time.sleep(0.02)
        run.send_signal(signal.SIGTERM)
    assert run.returncode == 130
    assert 0 < open_source(video).count <= len(read_boxes(tmp_path / "b.csv")) < 450


def test_help_starts_with_what_most_users_need_and_loads_no_large_library(capsys):
    large = {"av", "mcap", "rosbags", "tkinter", "torch"}
    program = f"import sys, deeptrack_ros.cli.main; print(*{large} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
    with pytest.raises(SystemExit):
        main(["track", "--help"])
    text = capsys.readouterr().out
    order = ["--roi", "--video", "--preset", "--image-topic", "of every tracker", "of two_stream"]
    assert order == sorted(order, key=text.index)
    with pytest.raises(SystemExit):
        main(["--version"])
    version = re.search(r"<version>(.*)<", (ROOT / "package.xml").read_text())[1]
    assert capsys.readouterr().out == f"deeptrack {version}\n"
