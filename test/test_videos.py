"""Videos and image folders as they are found, through `deeptrack track`."""

import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from commands import column, deeptrack, is_on_target, track
from helpers import box, frame

from deeptrack_ros.boxes import describe
from deeptrack_ros.files import in_natural_order
from deeptrack_ros.media.footage import Span
from deeptrack_ros.media.sources import open_source
from deeptrack_ros.media.video_writer import VideoWriter

COUNT = 12
KINDS = [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mjpeg"), ("a.mov", "mjpeg")]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def encode(name, codec="libx264", ticks=range(COUNT)):
    """At 10 ticks a second, with B-frames, and a keyframe every 6. Returns the packets."""
    options = {"movflags": "faststart"} if name.endswith(("mp4", "mov")) else {}
    with av.open(f"./{name}", "w", options=options) as file:
        stream = file.add_stream(codec, 10, options={"g": "6"})
        codec_context = stream.codec_context
        codec_context.width, codec_context.height = 320, 240
        codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, tick in enumerate(ticks):
            picture = av.VideoFrame.from_ndarray(frame(number), format="bgr24")
            picture.pts, picture.time_base = tick, Fraction(1, 10)
            file.mux(stream.encode(picture))
        file.mux(stream.encode(None))
    with av.open(f"./{name}") as file:
        return [bytes(packet) for packet in file.demux() if packet.size]


def blank(name, packet):
    Path(name).write_bytes(Path(name).read_bytes().replace(packet, bytes(len(packet))))


def shown(image):
    """The number of the scene's frame that is most like it."""
    return np.argmin([cv2.norm(image, frame(number)) for number in range(COUNT)])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *KINDS,
        ("a.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a.h264", "libx264"),
        ("1:3.mp4", "mpeg4"),
    ],
)
def test_a_sound_video_gives_each_frame_its_number_and_time_from_any_start(name, codec):
    encode(name, codec)
    for span, numbers in [(Span(), range(COUNT)), (Span(0.8, 1.1), range(8, 11))]:
        source = open_source(name, span)
        found = [(f.number, round(f.stamp * 10, 3), shown(f.image)) for f in source.frames]
        assert found == [(number, number, number) for number in numbers]
        source.losses.check()


@pytest.mark.parametrize(("name", "codec"), KINDS[::2])
def test_a_damaged_frame_costs_one_row_and_is_counted(name, codec, capsys):
    packets = encode(name, codec)
    blank(name, min(packets[2:6], key=len))  # In H.264, one that no other is built on.
    code, found = track(name)
    assert (code, len(found)) == (3, COUNT - 1)
    assert column(found, "stamp") == pytest.approx(np.divide(column(found, "frame"), 10))
    assert is_on_target(found[-1], COUNT - 1)
    assert "skipped 1 damaged frame" in capsys.readouterr().err


def test_a_lost_keyframe_costs_only_the_frames_that_are_built_on_it(capsys):
    blank("a.mp4", encode("a.mp4", ticks=range(15))[6])
    code, found = track("a.mp4")
    numbers = column(found, "frame")
    assert (code, numbers[:6], numbers[-3:]) == (3, [0, 1, 2, 3, 4, 5], [12, 13, 14])
    assert column(found, "stamp") == pytest.approx(np.divide(numbers, 10))
    assert f"skipped {15 - len(numbers)} damaged frames" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_video_that_is_cut_short_fails_after_writing_what_it_had(name, codec, capsys):
    packet, whole = encode(name, codec)[6], Path(name).read_bytes()
    Path(name).write_bytes(whole[: whole.index(packet)])
    code, found = track(name)
    assert (code, column(found, "frame")) == (3, [0, 1, 2, 3, 4, 5])
    assert f"{name} was read only in part" in capsys.readouterr().err


def test_uneven_frame_times_reach_the_table_and_the_annotated_video():
    ticks = [0, 1, 2, 7, 8, 20]
    encode("a.mkv", ticks=ticks)
    code, found = track("a.mkv", "--video out.mp4")
    assert (code, column(found, "stamp")) == (0, [tick / 10 for tick in ticks])
    assert [f.stamp for f in open_source("out.mp4").frames] == pytest.approx(column(found, "stamp"))


def test_frames_that_an_editor_trimmed_off_are_not_counted():
    encode("a.mp4", ticks=range(-3, 9))
    for span, numbers in [(Span(), range(9)), (Span(0.6), range(6, 9))]:
        source = open_source("a.mp4", span)
        assert [(f.number, shown(f.image)) for f in source.frames] == [(n, n + 3) for n in numbers]
        source.losses.check()


def test_a_phones_video_is_turned_upright():
    encode("a.mp4")
    data = bytearray(Path("a.mp4").read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)  # Clockwise.
    Path("a.mp4").write_bytes(data)
    image = next(open_source("a.mp4").frames).image
    assert shown(cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)) == 0
    assert np.abs(image - np.rot90(frame(0), -1).astype(int)).mean() < 5


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv", "a.avi"])
def test_written_video_is_h264_in_true_colours_whatever_the_sizes_and_stamps(name):
    video = VideoWriter(Path(name), 10)
    for number, stamp in enumerate([5.0, 5.0, 0.0, 1e9]):
        video.write(frame(number)[: 239 - number], stamp)
    video.close()
    with av.open(name) as file:
        assert file.streams.video[0].codec_context.name == "h264"
    source = open_source(name)
    frames = list(source.frames)
    assert [f.stamp for f in frames] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert np.abs(frames[0].image.mean((0, 1)) - frame(0).mean((0, 1))).max() < 3
    source.losses.check()


def test_wide_frames_are_scaled_down_in_the_annotated_video():
    Path("in").mkdir()
    cv2.imwrite("in/0.jpg", cv2.resize(frame(0), (2560, 400)))
    for options, shape in [("", (200, 1280, 3)), ("--video-width 9000", (400, 2560, 3))]:
        assert track("in", f"--video a.mp4 {options}")[0] == 0
        assert next(open_source("a.mp4").frames).image.shape == shape


def test_images_that_are_named_by_their_times_play_in_order():
    Path("in").mkdir()
    for number in range(8):
        cv2.imwrite(f"in/{number / 20:g}.png", frame(number))
    assert [shown(f.image) for f in open_source("in").frames] == list(range(8))
    code, found = track("in")
    assert code == 0
    assert all(map(is_on_target, found, range(8)))


@pytest.mark.parametrize(
    "stems",
    [
        "1 2 10",
        "-0.5 -0.25 0 5e-05 0.05 0.1 0.15 1 1.5 10",
        "t_9.95_left t_10.1_left t_10.15_left t_10.2_left",
        "frame.0.15 frame.0.2",
        "take1.1 take1.2 take1.10",
        "12.9.59 12.10.5 12.10.40",
        "shot-2 Shot-3 shot-10",
        "1700000000.000000009 1700000000.00000001",
    ],
)
def test_natural_order(stems):
    files = [Path(f"{stem}.png") for stem in stems.split()]
    assert in_natural_order(reversed(files)) == files


def test_start_and_end_and_a_saved_frame_to_read_the_box_from(capsys):
    encode("a.mp4")
    assert deeptrack("track a.mp4 --start 0:00.7 --save-frame first.png") == 0
    assert shown(cv2.imread("first.png")) == 7
    code, found = track("a.mp4", f"--start 0.7 --end 1 --roi {describe(box(7))}")
    assert (code, column(found, "frame")) == (0, [7, 8, 9])
    assert is_on_target(found[-1], 9)
    assert deeptrack("track a.mp4 --start 1:30 --roi 1,1,9,9") == 1
    assert "no frame that can be read from 90 s" in capsys.readouterr().err
    assert column(track("demo", "--start 1 --end 1.1")[1], "frame") == [30, 31, 32]
