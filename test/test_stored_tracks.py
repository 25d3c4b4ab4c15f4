"""What `deeptrack track` of 0.1.0 wrote, for a corner of the demo scene, still opens whole."""

from contextlib import closing

import pytest
from bag_making import ID, START
from helpers import ROOT

from deeptrack_ros.cli.main import main
from deeptrack_ros.evaluation.comparison import read_result
from deeptrack_ros.media.bags import BagReader
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import box_of_detection

STORED = ROOT / "test/stored/track_0.1.0"
LAST_BOX = (18.89, 15.28, 23.90, 32.25)


def test_the_table():
    result = read_result(STORED / "boxes.csv")
    assert [list(boxes) for boxes in result.values()] == [[], ["1"], *[["1", f"'{ID}"]] * 2]
    assert result[3]["1"] == LAST_BOX


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_the_result_bag(storage):
    with closing(BagReader(STORED / storage)) as bag:
        arrays = [record.message() for record in bag.records(["/deeptrack/detections"])]
        images = list(bag.records(["/deeptrack/debug_image/compressed"]))
        bag.losses.check()
    assert [len(array.detections) for array in arrays] == [0, 1, 2, 2]
    robot, house = arrays[-1].detections
    assert box_of_detection(robot) == pytest.approx(LAST_BOX, abs=0.01)
    assert (house.id, house.results[0].hypothesis.class_id) == (ID, "-house")
    assert images[0].nanoseconds == START
    shapes = [ImageDecoder().picture(image.message()).decode().shape for image in images]
    assert shapes == [(64, 96, 3)] * 4
    assert main(["compare", str(STORED / storage), str(STORED / "boxes.csv"), "--min-iou=1"]) == 0
