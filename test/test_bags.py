"""Bags through the command line and through the node, and comparing their results."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from bag_making import ID, make_bag
from commands import deeptrack, rows
from helpers import box, frame, iou
from rclpy.serialization import deserialize_message
from rig import PATIENCE
from sensor_msgs.msg import CompressedImage
from vision_msgs.msg import Detection2DArray

from deeptrack_ros.boxes import describe
from deeptrack_ros.evaluation.comparison import read_result
from deeptrack_ros.media.bags import BagReader
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import box_of_detection


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", "")


@pytest.mark.parametrize(("storage", "compressed"), [("mcap", False), ("sqlite3", True)])
def test_a_bags_own_boxes_are_followed_and_rclpy_reads_the_result(storage, compressed, capsys):
    make_bag("in", storage, compressed)
    assert deeptrack(f"track in --output b.csv --bag out --storage {storage}") == 3
    assert "skipped 1 damaged message" in capsys.readouterr().err

    states = [(row["frame"], row["id"], row["class_id"]) for row in rows("b.csv")]
    assert states[4:7] == [("4", "", ""), ("5", "1", ""), ("6", "1", "")]
    assert states[-2:] == [("29", "1", ""), ("29", f"'{ID}", "'-house")]
    with closing(BagReader(Path("out"))) as bag:
        *_, detections, image = bag.records(bag.topics)
    if detections.topic != "/deeptrack/detections":
        detections, image = image, detections
    robot, house = deserialize_message(detections.data, Detection2DArray).detections
    assert iou(box_of_detection(robot), box(29)) > 0.7
    assert (house.id, house.header.frame_id) == (ID, "eye")
    drawn = ImageDecoder().picture(deserialize_message(image.data, CompressedImage)).decode()
    assert drawn.shape == frame(0).shape
    assert deeptrack("compare out b.csv --min-iou 1") == 0


@pytest.mark.parametrize("compressed", [False, True])
def test_the_node_gives_the_commands_boxes_exactly(rig, compressed):
    make_bag("in", "mcap", compressed)
    assert deeptrack("track in --output b.csv --bag direct") == 3
    player = rig.start("bag_player", bag="in", output="replayed", rate=0)
    rig.start("tracker_node", frame_timeout=3600, use_sim_time=True)
    assert player.wait(PATIENCE) == 1
    assert "skipped 1 damaged message" in rig.log
    assert read_result(Path("replayed")) == read_result(Path("direct"))
    assert "Traceback" not in rig.log


def test_a_single_file_of_an_old_bag_with_no_type_definitions():
    make_bag("in", "sqlite3", count=9)
    with closing(sqlite3.connect("in/in.db3")) as database:
        database.executescript("DELETE FROM message_definitions;")
    assert deeptrack(f"track in/in.db3 --roi {describe(box(0))} --output b.csv") == 0
    assert [row["id"] for row in rows("b.csv")] == ["1"] * 9


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("track two", "choose the image topic of two from: /camera/image, /rear/image"),
        ("track two --image-topic side", "it has: /camera/image, /rear/image"),
        ("track plain", "Give --roi x,y,w,h; --save-frame"),
        ("track broken.mcap --roi 1,1,9,9", "broken.mcap is not a readable bag"),
        ("track plain --roi 1,1,9,9 --bag two", "add --overwrite"),
        ("track plain --roi 1,1,9,9 --bag plain --overwrite", "named twice"),
        ("track plain/plain.db3 --roi 1,1,9,9 --bag plain --overwrite", "named twice"),
        ("track plain --roi 1,1,9,9 --bag notes --overwrite", "is not just a bag"),
        ("compare plain plain", "needs one topic of detections"),
    ],
)
def test_mistakes_are_named_and_lose_nothing(capsys, line, complaint):
    make_bag("plain", count=2)
    make_bag("two", count=2, cameras=("/camera/image", "/rear/image"))
    Path("broken.mcap").write_text("not a bag")
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("precious")
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    assert deeptrack(line) == 1
    assert complaint in capsys.readouterr().err
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_an_interrupted_run_leaves_a_readable_bag(fusion, storage):
    line = f"track demo --roi 66,218,48,64 --output b.csv --bag out --storage {storage}"
    with subprocess.Popen([Path(sys.executable).with_name("deeptrack"), *line.split()]) as run:
        while run.poll() is None and not Path("out").exists():
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert 0 < len(read_result(Path("out"))) == len(rows("b.csv")) < 450


BASELINE = """frame,stamp,x,y,w,h,score,state,visible,vx,vy,id,class_id
0,0.0,10.5,10,40,40,1,tracking,1,0,0,1,
1,0.1,10.5,10,40,40,1,tracking,1,0,0,1,
2,0.2,10.5,10,40,40,1,tracking,1,0,0,1,
3,0.3,10.5,10,40,40,0,lost,0,0,0,1,
4,0.4,nan,nan,nan,nan,0,idle,0,nan,nan,,
"""


def test_compare_names_the_frames_that_depart(capsys):
    Path("old.csv").write_text(BASELINE)
    moved = BASELINE.replace("0.1,10.5", "0.1,30").replace("0.2,10.5", "0.2,30")
    Path("new.csv").write_text(moved.replace("lost,0", "tracking,1").rsplit("4,0.4")[0])
    assert deeptrack("compare new.csv old.csv") == 1
    assert capsys.readouterr().out.splitlines() == [
        "target '1' overlaps its baseline by less than 0.7: frames 1-2",
        "target '1' is visible only in the result: frames 3",
        "only in the baseline: frames 4",
    ]
    assert deeptrack("compare new.csv old.csv --min-iou 0.3 --allow 2") == 0


def test_a_baseline_that_went_through_a_spreadsheet(capsys):
    Path("clean.csv").write_text(BASELINE)
    saved = "\ufeffMy run\n\n" + BASELINE.upper().replace(",", ";").replace(".", ",") + ";;;\n"
    Path("saved.csv").write_text(saved, encoding="utf-8", newline="\r\n")
    assert read_result(Path("saved.csv")) == read_result(Path("clean.csv"))
    Path("saved.csv").write_text(BASELINE.replace("0.2,10.5", "0.2,oops"))
    assert deeptrack("compare clean.csv saved.csv") == 1
    assert "saved.csv, line 4" in capsys.readouterr().err
