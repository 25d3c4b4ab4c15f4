"""What recorders leave on disk, through `deeptrack track`. No run may change its input."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import zstandard
from bag_making import START, header_of
from commands import column, deeptrack, is_on_target, rows, snapshot, track
from helpers import box, frame
from mcap.writer import CompressionType, Writer
from rclpy.serialization import serialize_message
from rig import raw_image, roi_of_box
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.bags import BagReader, Record
from deeptrack_ros.media.messages import COMPRESSED_IMAGE, IMAGE

COUNT = 6


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def image(number):
    data = serialize_message(raw_image(frame(number), "bgr8", header_of(number)))
    return Record("/image_raw", IMAGE, START + number * 10**9 // 30, data)


def record(folder, storage="sqlite3", records=None):
    """Returns the storage file."""
    with closing(BagWriter(Path(folder), storage)) as bag:
        for one in map(image, range(COUNT)) if records is None else records:
            bag.write_record(one)
    return next(Path(folder).glob(f"{folder}.*"))


def write_mcap(records, compression=CompressionType.NONE, **options):
    with open("in.mcap", "wb") as file:
        writer, channels = Writer(file, compression=compression, **options), {}
        writer.start("ros2")
        for topic, type_name, time, data in records:
            if topic not in channels:
                encoding = "ros2msg" if "/msg/" in type_name else ""
                schema = writer.register_schema(type_name, encoding, b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return Path("in.mcap")


def assert_tracked(source, numbers=range(COUNT), code=0, options=""):
    Path("b.csv").touch()
    before = snapshot()
    result, found = track(source, options)
    played = [round((stamp - START / 1e9) * 30) for stamp in column(found, "stamp")]
    assert (result, played) == (code, list(numbers))
    assert is_on_target(found[-1], played[-1])
    assert snapshot() | {Path("b.csv"): 0} == before | {Path("b.csv"): 0}


def cut(file, number):
    """In the middle of that frame."""
    data = file.read_bytes()
    file.write_bytes(data[: data.index(image(number).data[:40]) + 1000])


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_the_storage_is_trusted_over_the_metadata_and_the_name(storage):
    file, metadata = record("in", storage), Path("in/metadata.yaml")
    text = metadata.read_text().replace(f"count: {COUNT}", "count: 0")
    metadata.write_text(text.replace("profiles: ''", "profiles: '- {history: 3}'"))
    file = file.rename("in/renamed.db3" if storage == "mcap" else "in/renamed")
    assert_tracked("in")
    metadata.unlink()
    file.rename("in/in_0.mcap")
    assert_tracked("in")


def test_split_and_compressed_files_play_in_order_and_a_missing_one_is_named(capsys):
    Path("in").mkdir()
    for part in range(3):
        file = record(f"in_{8 + part}", records=[image(2 * part), image(2 * part + 1)])
        Path(f"in/{file.name}.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    shutil.copy(file, "in")  # The recorder was stopped while it compressed the last.
    assert_tracked("in")
    assert_tracked("in/in_8.db3.zstd", [0, 1])
    listing = "[in_8.db3.zstd, in_9.db3.zstd, in_10.db3]"
    metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {listing}}}"
    Path("in/metadata.yaml").write_text(metadata)
    Path("in/in_9.db3.zstd").unlink()
    assert_tracked("in", [0, 1, 4, 5], code=3)
    assert "missing: in_9.db3.zstd" in capsys.readouterr().err


def test_compressed_messages_and_an_empty_last_file(capsys):
    packed = [r._replace(data=zstandard.compress(r.data)) for r in map(image, range(COUNT))]
    record("in", records=packed)
    Path("in/in_1.db3").touch()
    assert_tracked("in/metadata.yaml", code=3)
    assert "in_1.db3 cannot be read" in capsys.readouterr().err


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_journal_is_applied_to_a_copy(journal):
    file = record("live", records=map(image, range(3)))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA cache_size = 1;")
        added = [image(number)[2:] for number in range(3, COUNT)]
        database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", added)
        if journal == "WAL":
            database.commit()
        shutil.copytree("live", "in?#")  # As the power fails.
    assert any(path.stat().st_size for path in Path("in?#").glob("*.db3-*"))
    assert_tracked("in?#", range(COUNT if journal == "WAL" else 3))
    assert_tracked("live", range(COUNT if journal == "WAL" else 3))


def test_sqlite_that_is_cut_short_or_has_a_damaged_page(capsys):
    file = record("in")
    whole = file.read_bytes()
    page = whole.index(image(2).data[:40]) // 4096 * 4096
    file.write_bytes(whole[:page] + bytes(4096) + whole[page + 4096 :])
    with closing(BagReader(Path("in"))) as bag:
        left = [r.nanoseconds for r in bag.records(bag.topics)]
    assert image(2).nanoseconds not in left
    assert left[-1] == image(COUNT - 1).nanoseconds
    file.write_bytes(whole[: -len(image(0).data) // 2])
    assert_tracked("in", range(COUNT - 1), code=3)
    assert "in was read only in part" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"use_chunking": False}, {"chunk_size": 10**8}])
def test_an_mcap_that_is_cut_short_gives_every_whole_frame(options, capsys):
    cut(write_mcap(map(image, range(COUNT)), **options), 4)
    assert_tracked("in.mcap", range(4), code=3)
    assert "in.mcap is cut short" in capsys.readouterr().err


@pytest.mark.parametrize("compression", CompressionType)
def test_any_cut_of_an_mcap_gives_a_start_of_its_records(compression):
    random = np.random.default_rng(0)
    records = [Record("/a", IMAGE, time, b"\0" + random.bytes(40)) for time in range(20)]
    whole, counts = write_mcap(records, compression, chunk_size=200).read_bytes(), []
    for length in [*range(8, len(whole), 97), len(whole)]:
        Path("in.mcap").write_bytes(whole[:length])
        with closing(BagReader(Path("in.mcap"))) as bag:
            found = list(bag.records(bag.topics))
            if len(found) < len(records):
                with pytest.raises(ValueError, match="cut short"):
                    bag.losses.check()
        assert found == records[: len(found)]
        counts.append(len(found))
    assert (counts, counts[-1]) == (sorted(counts), len(records))


def test_no_cut_of_a_sqlite_file_repeats_a_record_or_hides_a_loss():
    records = [Record("/a", IMAGE, time, bytes([0, time]) * 300) for time in range(30)]
    file = record("in", records=records)
    whole = file.read_bytes()
    for length in range(len(whole) - 20000, len(whole), 997):
        file.write_bytes(whole[:length])
        with closing(BagReader(file)) as bag:
            found = list(bag.records(bag.topics))
            assert [r.nanoseconds for r in found] == sorted({r.nanoseconds for r in found})
            if found != records:
                with pytest.raises(ValueError, match="cut short"):
                    bag.losses.check()


def test_a_damaged_chunk_costs_only_its_own_frames(capsys):
    file = write_mcap(map(image, range(COUNT)), chunk_size=1)
    file.write_bytes(file.read_bytes().replace(image(2).data, image(3).data))
    assert_tracked("in.mcap", [0, 1, 3, 4, 5], code=3)
    assert "has a damaged chunk" in capsys.readouterr().err


def test_records_play_by_time_and_other_topics_do_not_matter():
    roi = serialize_message(roi_of_box(box(1)))
    others = [
        Record("/image_raw/zstd", COMPRESSED_IMAGE, START, b"anything"),
        Record("/odd", "NoDefinition", START, b""),
        Record("/deeptrack/init_roi", "sensor_msgs/msg/RegionOfInterest", image(1)[2] + 1, roi),
    ]
    write_mcap([*map(image, range(COUNT)), *others], chunk_size=1)
    assert deeptrack("track in.mcap --output b.csv") == 0
    assert [row["id"] for row in rows("b.csv")] == ["", "", "1", "1", "1", "1"]
    assert_tracked("in.mcap", [2, 3], options="--start 0.0667 --end 0.1333")


@pytest.mark.parametrize("encoding", ["", "unknown"])
def test_a_definition_that_the_recorder_did_not_find(encoding):
    text = Record("/chatter", "std_msgs/msg/String", START, b"")
    file = record("in", records=[text, *map(image, range(COUNT))])
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE message_definitions SET encoding = ? WHERE id = 1", (encoding,))
    assert_tracked("in")


def test_a_ros_1_bag_with_two_cameras(capsys):
    store = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(Path("two.bag")) as bag:
        for camera, offset in [("left", 0), ("right", 200)]:
            topic = bag.add_connection(f"/{camera}/compressed", COMPRESSED_IMAGE, typestore=store)
            for number in range(COUNT):
                time = image(number).nanoseconds
                stamp = store.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
                header = store.types["std_msgs/msg/Header"](number, stamp, camera)
                jpeg = cv2.imencode(".jpg", frame(number + offset))[1].ravel()
                message = store.types[COMPRESSED_IMAGE](header, "jpeg", jpeg)
                bag.write(topic, time, store.serialize_ros1(message, COMPRESSED_IMAGE))
    assert deeptrack("track two.bag --roi 1,1,9,9") == 1
    assert "from: /left/compressed, /right/compressed" in capsys.readouterr().err
    assert_tracked("two.bag", options="--image-topic left")
