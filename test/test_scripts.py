import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import box, rows_of, write_video

from deeptrack_ros.boxes import describe
from deeptrack_ros.media.sources import open_source


def demo(*arguments, folder):
    command = [sys.executable, "-m", "deeptrack_ros.ros.demo", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_demo_reports_overlap_and_writes_a_new_video(tmp_path, fusion):
    clip = write_video(tmp_path / "clip.mp4", 20)
    (tmp_path / "groundtruth_rect.txt").write_text(rows_of(range(20)))
    earlier = tmp_path / "deeptrack-demo-1.mp4"
    earlier.write_text("keep me")

    done = demo("--input", clip, "--roi", describe(box(0)), "--rate", 8, folder=tmp_path)

    assert done.returncode == 0, done.stderr
    assert "20 frames" in done.stdout
    assert float(re.search(r"overlap +([\d.]+)", done.stdout)[1]) > 0.4
    assert open_source(tmp_path / "deeptrack-demo-2.mp4").count > 10
    assert earlier.read_text() == "keep me"


def test_demo_refuses_a_bad_box_before_it_starts_a_node(tmp_path):
    done = demo("--roi", "900,0,10,10", folder=tmp_path)
    assert done.returncode == 1
    assert "lies outside the 640x480 image" in done.stderr


def test_the_standin_for_vision_msgs_is_the_upstream_type():
    description = Path(sys.prefix) / "share/vision_msgs/msg/Detection2DArray.json"
    if not description.exists():
        pytest.skip("vision_msgs is the real one")
    assert json.loads(description.read_text())["type_hashes"][0]["hash_string"] == (
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    )
