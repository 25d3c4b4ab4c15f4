"""A bag's calibration, depth and TF, through `deeptrack track` and through the node."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from bag_making import header_of, record_of
from commands import column, deeptrack, rows
from depth_making import compressed_depth
from geometry_msgs.msg import PointStamped
from rig import PATIENCE, detection, raw_image
from test_depth import transform
from test_spatial import box_at, info, rgbd, xyz
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from deeptrack_ros.boxes import describe
from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.bags import BagReader

COUNT, SPEED = 8, 0.6
STANDS_AT = np.array([2.5, -0.2, 0.6])
# The camera looks along the robot's x, from 1 m up.
OPTICAL = (0, 0, 1), (-0.5, 0.5, -0.5, 0.5)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seen_at(number):
    """The robot drives at the target."""
    x, y, z = STANDS_AT
    return np.array([-y, 1 - z, x - SPEED * number / 30])


def driven(number):
    link = transform("odom", "base", (SPEED * number / 30, 0, 0))
    link.header.stamp = header_of(number).stamp
    return TFMessage(transforms=[link])


def make_rgbd_bag(*others):
    """Each depth image comes after its frame, and TF a frame later still."""
    static = TFMessage(transforms=[transform("base", "eye", *OPTICAL)])
    messages = [("/tf_static", 0, static), ("/color/camera_info", 0, info(header=header_of(0)))]
    messages += [("/tf", 0, driven(-1))]
    for n in range(COUNT):
        (colour, depth), header = rgbd(seen_at(n), seed=n), header_of(n)
        packed = compressed_depth((1000 * depth).astype("u2"), "rvl" if n == 1 else "png", header)
        unregistered = raw_image(np.full((4, 4), 9000, "u2"), "16UC1", header_of(n))
        unregistered.header.frame_id = "infrared"
        messages += [
            ("/color/image", n + 0.1, raw_image(colour, "bgr8", header)),
            ("/aligned_depth/image/compressedDepth", n + 0.2, packed),
            ("/depth/image", n + 0.2, unregistered),
            ("/tf", n + 1.5, driven(n)),
        ]
    with closing(BagWriter(Path("in"), "mcap")) as bag:
        for topic, number, message in [*messages, *others]:
            bag.write_record(record_of(topic, number, message))


def points(found, prefix):
    return np.transpose([column(found, f"{prefix}_{axis}") for axis in "xyz"])


def results(folder):
    with closing(BagReader(Path(folder))) as bag:
        names = [name for name in bag.topics if "debug_image" not in name]
        return {name: [record.message() for record in bag.records([name])] for name in names}


def test_the_command_and_the_node_give_the_same_true_positions(rig):
    make_rgbd_bag()
    roi = describe(box_at(seen_at(0)))
    assert deeptrack(f"track in --roi {roi} --target-frame odom --output b.csv --bag direct") == 0
    found = rows("b.csv")
    truth = np.array([seen_at(number) for number in range(COUNT)])
    assert points(found, "camera") == pytest.approx(truth, abs=0.06)
    assert points(found, "pose") == pytest.approx(np.tile(STANDS_AT, (COUNT, 1)), abs=0.06)

    player = rig.start("bag_player", bag="in", output="replayed", rate=0)
    rig.start(
        "tracker_node", frame_timeout=3600, use_sim_time=True, initial_roi=roi, target_frame="odom"
    )
    assert player.wait(PATIENCE) == 0
    direct, replayed = results("direct"), results("replayed")
    names = ["detections", "bearing", "detections_3d", "pose", "odometry"]
    assert {name: len(direct[name]) for name in direct} == {f"/deeptrack/{n}": COUNT for n in names}
    assert {name: repr(replayed[name]) for name in replayed} == {n: repr(direct[n]) for n in direct}
    last = direct["/deeptrack/pose"][-1]
    assert last.header.frame_id == "odom"
    assert xyz(last.pose.position) == pytest.approx(points(found, "pose")[-1], abs=1e-4)


def test_a_late_start_keeps_the_calibration_and_the_static_transforms():
    make_rgbd_bag()
    line = f"track in --start 0.16 --roi {describe(box_at(seen_at(5)))} --target-frame odom"
    assert deeptrack(f"{line} --output b.csv") == 0
    assert points(rows("b.csv"), "pose") == pytest.approx(np.tile(STANDS_AT, (3, 1)), abs=0.06)


def test_unregistered_depth_gives_no_position_and_no_depth_gives_no_columns(caplog, capsys):
    make_rgbd_bag()
    line = f"track in --roi {describe(box_at(seen_at(0)))} --output b.csv --overwrite"
    assert deeptrack(f"{line} --depth-topic depth/image") == 0
    assert np.isnan(points(rows("b.csv"), "camera")).all()
    assert "not registered" in caplog.text
    assert deeptrack(f"{line} --depth-topic none") == 0
    assert list(rows("b.csv")[0])[-1] == "class_id"
    assert deeptrack(f"{line} --depth-topic none --target-frame odom") == 1
    assert "needs a bag with depth" in capsys.readouterr().err


def test_a_recorded_click_chooses_the_detection_under_it():
    header, box = header_of(2), box_at(seen_at(2))
    found = [detection((10, 10, 30, 30), "house", 0.99), detection(box, "robot")]
    click = PointStamped(header=header)
    click.point.x, click.point.y = box.centre.tolist()
    make_rgbd_bag(
        ("/detector", 2.3, Detection2DArray(header=header, detections=found)),
        ("/deeptrack/init_point", 2.4, click),
    )
    line = "track in --detector-topic detector --detector-starts never --output b.csv"
    assert deeptrack(line) == 0
    assert [row["class_id"] for row in rows("b.csv")] == [""] * 3 + ["robot"] * 5
