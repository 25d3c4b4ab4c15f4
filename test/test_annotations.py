import numpy as np
import pytest

from deeptrack_ros import InputError
from deeptrack_ros.evaluation.annotations import read_boxes, read_truth

EXPECTED = np.array([[1, 2, 30, 40], [np.nan] * 4, [5.5, 6, 31, 41]])
CLEAN = "1,2,30,40\nNaN,NaN,NaN,NaN\n5.5,6,31,41\n"


def read(tmp_path, content):
    path = tmp_path / "truth.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_boxes(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in ("\t", " ", ";", ", ")),
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.lower().strip(),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Run 2 of the robot\n\nX,Y,Width,Height\n" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "frame,w,h,x,y\n0,30,40,1,2\n1,nan,nan,nan,nan\n2,31,41,5.5,6\n",
        "frame,x,y,w,h,score\n0,1,2,30,40,.9\n1,nan,nan,nan,nan,0\n2,5.5,6,31,41,.8\n",
        "1,2,30,40\n0,0,0,0\n5.5,6,31,41\n",
        "1,1,2,30,40,0\n2,9,9,9,9,1\n3,5.5,6,31,41,0\n",
        "frame,x,y,w,h,isLost\n1,1,2,30,40,0\n2,9,9,9,9,1\n3,5.5,6,31,41,0\n",
        "1,20,9,2,31,30,20,42\n0\n5.5,6,31,41\n",
        "m1,2,30,40,7,8,9\nnan\n5.5,6,31,41\n",
    ],
)
def test_every_way_of_saving_reads_the_same(tmp_path, text):
    np.testing.assert_array_equal(read(tmp_path, text), EXPECTED)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("1,2,3,4\n\n1,2,3\n", "line 3: expected 4 numbers, found 3"),
        ("1,2,3,4\n1,2,x,4\n", "line 2: expected numbers"),
        ("1,2,x,4\n1,2,3,4\n", "line 1: expected numbers"),
        ("1,2,3,4,5\n", "line 1: expected x,y,w,h"),
        ("1,2,inf,4\n", "line 1: a value is infinite"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "line 1: columns must be x, y, w, h"),
        ("\n", "has no rows"),
        ("#VALUE!,2,3,4\n1,2,3,4\n", "line 1: expected numbers"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_file_that_does_not_fit_is_named_with_its_line(tmp_path, content, complaint):
    with pytest.raises(InputError, match=rf"truth\.txt,? {complaint}"):
        read(tmp_path, content)


def test_vots_lone_zero_is_not_labelled_where_nan_and_an_empty_box_are_absent(tmp_path):
    (tmp_path / "truth.txt").write_text("1,2,3,4\n0\nnan,nan,nan,nan\n0,0,0,0\nnan\n")
    assert read_truth(tmp_path / "truth.txt")[1].tolist() == [False, True, False, False, False]
