"""No output destroys an input, and none fails in silence."""

import os
import subprocess
from pathlib import Path

import pytest
from bag_making import make_bag
from commands import EXECUTABLE, ROI, deeptrack, snapshot, track, with_little_room
from helpers import frame, write_images
from huggingface_hub.constants import HF_HUB_CACHE

from deeptrack_ros import DeeptrackError
from deeptrack_ros.evaluation.comparison import read_result
from deeptrack_ros.files import cache_folders, written_whole

CLIP = f"track demo --roi {ROI} --end 0.2"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "in --output in/in.db3",
        "in --output in/metadata.yaml",
        "in --video in/new.mp4",
        "in --bag in/result",
        "in --output soft.csv",
        "in --output hard.csv",
        "in/in.db3 --output in/metadata.yaml",
        "in/in.db3 --output in/in.db3-wal",
        "images --output images/0002.jpg",
        "images --save-frame images/first.png",
    ],
)
def test_an_output_that_would_change_the_input_is_refused(line, capsys):
    make_bag("in", count=2)
    write_images(Path("images"), range(2))
    Path("soft.csv").symlink_to("in/in.db3")
    os.link("in/in.db3", "hard.csv")
    before = snapshot()
    assert deeptrack(f"track {line} --overwrite") == 1
    assert "would change the input" in capsys.readouterr().err
    assert snapshot() == before


def test_what_a_killed_run_left_is_replaced():
    Path("out").mkdir()
    for name in ("out.db3", "out.db3-journal", "metadata.yaml.tmp"):
        Path("out", name).write_text("half")
    assert track("demo", "--end 0.1 --bag out")[0] == 0
    assert sorted(os.listdir("out")) == ["metadata.yaml", "out.db3"]
    assert len(read_result(Path("out"))) == 3


@pytest.mark.parametrize(
    "option", ["--output a.csv", "--video a.mp4", "--video a.mkv", "--video a.avi"]
)
def test_a_full_disk_is_named(option, capsys):
    name = option.split()[1]
    Path(name).symlink_to("/dev/full")
    assert deeptrack(f"{CLIP} {option}") == 1
    assert f"cannot write {name}: No space left on device" in capsys.readouterr().err


@pytest.mark.parametrize(("storage", "cause"), [("mcap", "File too large"), ("sqlite3", "disk")])
def test_a_bag_that_does_not_fit_is_named(fusion, storage, cause):
    done = with_little_room(f"{CLIP} --bag out --storage {storage}", 50_000)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"deeptrack: error: cannot write out: {cause}")


def test_standard_output_on_a_full_disk(fusion):
    with open("/dev/full", "w") as full:
        done = subprocess.run([EXECUTABLE, *CLIP.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.endswith(b"cannot write standard output: No space left on device\n")


def test_a_read_only_home_does_not_stop_the_node(rig):
    """Nobody can make a folder in /proc, not even root."""
    env = os.environ | {"HF_HUB_CACHE": HF_HUB_CACHE, "HOME": "/proc/none", "XDG_CACHE_HOME": ""}
    node = rig.start_tracker(env=env | {"ROS_HOME": "", "ROS_LOG_DIR": ""}, initial_roi=ROI)
    rig.open_camera()
    assert [found.id for found in rig.show(frame(0))] == ["1"]
    rig.assert_stops_cleanly(node)


def test_a_read_only_cache_is_searched_and_then_stood_in_for(tmp_path):
    assert list(cache_folders(tmp_path / "new")) == [tmp_path / "new"]
    first, stand_in = cache_folders(Path("/proc/none"))
    assert (first, os.stat(stand_in).st_mode & 0o777) == (Path("/proc/none"), 0o700)
    assert list(cache_folders(first)) == [first, stand_in]


def test_a_cached_file_that_does_not_fit_is_named_and_leaves_nothing():
    with (
        pytest.raises(DeeptrackError, match=r"cannot write model\.onnx: No space left"),
        written_whole(Path("model.onnx")) as scratch,
    ):
        scratch.symlink_to("/dev/full")
        scratch.write_text("weights")
    assert not os.listdir()
