"""Each data set's layout, rebuilt small."""

import pytest
from helpers import write_video

from deeptrack_ros import InputError
from deeptrack_ros.evaluation.datasets import find_sequences

ROW = "10,20,30,40\n"


def make(root, files=(), images=()):
    for name, text in dict(files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for folder, count in dict(images).items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            (root / folder / f"{number:04d}.jpg").touch()
    return {sequence.name: sequence for sequence in find_sequences(root)}


def span(sequence):
    return int(sequence.footage[0].stem), int(sequence.footage[-1].stem)


def test_otb(tmp_path):
    found = make(
        tmp_path,
        {
            "David/groundtruth_rect.txt": ROW * 471,
            "Football1/groundtruth_rect.txt": ROW * 74,
            "Tiger1/groundtruth_rect.txt": ROW * 354,
            "Jogging/groundtruth_rect.1.txt": ROW * 3,
            "Jogging/groundtruth_rect.2.txt": ROW * 3,
            "Human4/groundtruth_rect.1.txt": "",
            "Human4/groundtruth_rect.2.txt": ROW * 2,
            "index.tsv": "Name\tAttributes\nDavid\tIV, SV\n",
        },
        {
            "David/img": 770,
            "Football1/img": 81,
            "Tiger1/img": 354,
            "Jogging/img": 3,
            "Human4/img": 2,
        },
    )
    assert {name: span(sequence) for name, sequence in found.items()} == {
        "David": (300, 770),
        "Football1": (1, 74),
        "Tiger1": (6, 354),
        "Jogging.1": (1, 3),
        "Jogging.2": (1, 3),
        "Human4": (1, 2),
    }
    assert found["David"].attributes == ("IV", "SV")


def test_alov(tmp_path):
    name, corners = "01-Light_video00001", "40 20 10 20 10 60 40 60"
    [sequence] = make(
        tmp_path,
        {f"alov300++_rectangleAnnotation_full/01-Light/{name}.ann": f"2 {corners}\n7 {corners}\n"},
        {f"imagedata++/01-Light/{name}": 9},
    ).values()
    assert (span(sequence), sequence.attributes, sequence.unlabelled.sum()) == (
        (2, 7),
        ("Light",),
        4,
    )
    assert sequence.truth[sequence.present].tolist() == [[10, 20, 30, 40]] * 2


def test_uav123(tmp_path):
    entry = (
        "struct('name','{}','path','D:\\\\bird1\\\\','startFrame',{},'endFrame',{},'nz',6),...\n"
    )
    found = make(
        tmp_path,
        {
            "configSeqs.m": entry.format("bird1_1", 1, 2) + entry.format("bird1_2", 4, 6),
            "anno/UAV123_10fps/bird1_1.txt": ROW * 2,
            "anno/UAV123_10fps/bird1_2.txt": ROW + "NaN,NaN,NaN,NaN\n" + ROW,
            "anno/UAV123_10fps/att/bird1_2.txt": "1,0,0,0,0,0,1,0,0,0,0,0",
        },
        {"data_seq/UAV123_10fps/bird1": 7},
    )
    second = found["bird1_2"]
    assert (span(found["bird1_1"]), span(second)) == ((1, 2), (4, 6))
    assert (second.attributes, second.rate, second.present.sum()) == (("SV", "OV"), 10, 2)


@pytest.mark.parametrize(
    ("files", "image_folder"),
    [
        ({"groundtruth.txt": "10,20,40,20,40,60,10,60\nnan,nan,nan,nan\n"}, "color"),
        (
            {"groundtruth.txt": ROW * 2, "full_occlusion.txt": "0,0", "out_of_view.txt": "0,1"},
            "img",
        ),
        ({"groundtruth.txt": ROW * 2, "absence.label": "0\n1\n"}, "."),
        ({"groundtruth_rect.txt": "1,10,20,30,40,0\n2,10,20,30,40,1\n"}, "img"),
    ],
    ids=["vot", "lasot", "got10k", "tlp"],
)
def test_layouts_that_mark_an_absent_target(tmp_path, files, image_folder):
    files = {f"group/ball/{name}": text for name, text in files.items()}
    ball = make(tmp_path, files, {f"group/ball/{image_folder}": 2})["ball"]
    assert ball.truth[0].tolist() == [10, 20, 30, 40]
    assert ball.present.tolist() == [True, False]


def test_a_plain_folder_of_video_and_boxes(tmp_path):
    write_video(tmp_path / "walk/Clip.MP4", 5, rate=10)
    walk = make(tmp_path, {"walk/Boxes.csv": ROW * 5})["walk"]
    assert (walk.rate, len(list(walk.frames(1, 4)))) == (10, 3)
    with pytest.raises(InputError, match="has 6 rows for 5 frames"):
        make(tmp_path, {"walk/Boxes.csv": ROW * 6})


def test_no_sequence_says_what_one_looks_like(tmp_path):
    with pytest.raises(InputError, match=r"groundtruth_rect\.txt"):
        find_sequences(tmp_path)
