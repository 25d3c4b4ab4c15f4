"""Reads MOTChallenge's seqinfo.ini and gt.txt."""

import configparser
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import read_rows, read_text
from deeptrack_ros.evaluation.crowds import Crowd
from deeptrack_ros.types import Array

PEDESTRIAN = 1
# With those on a vehicle and those who stay still, whom a detector finds too.
PEOPLE = (PEDESTRIAN, 2, 7)
# Frame, id, x, y, w, h, consider; then class and visibility, or MOT15's place in the world.
COLUMNS, MOT15_COLUMNS = 9, 10
# Points spread over a unit box.
_GRID = (np.mgrid[:10, :10].reshape(2, -1).T + 0.5) / 10


class Info(NamedTuple):
    rate: float
    length: int
    size: Array
    image_folder: str


def read_info(path: Path) -> Info:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(path), path.name)
        keys = "frameRate", "seqLength", "imWidth", "imHeight"
        numbers = [parser.getfloat("Sequence", key) for key in keys]
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if not all(0 < number < math.inf for number in numbers):
        raise InputError(f"{path}: {', '.join(keys)} must be positive")
    rate, length, *size = numbers
    return Info(rate, int(length), np.array(size), parser["Sequence"].get("imDir", "img1"))


def read_crowd(path: Path, info: Info) -> Crowd:
    table = _read_table(path, info.length)
    frames, ids, boxes = table[:, 0].astype(int) - 1, table[:, 1].astype(int), table[:, 2:6]
    if table.shape[1] == MOT15_COLUMNS:
        classes, visibility = np.full(len(table), PEDESTRIAN), np.zeros(len(table))
        for frame in np.unique(frames):
            visibility[frames == frame] = _estimated_visibility(boxes[frames == frame], info.size)
    else:
        classes, visibility = table[:, 7], table[:, 8]
    considered = (table[:, 6] != 0) & (classes == PEDESTRIAN)
    kept = np.isin(classes, PEOPLE) & (boxes[:, 2:] > 0).all(1)
    return Crowd(
        info.size, *(column[kept] for column in (frames, ids, boxes, visibility, considered))
    )


def _read_table(path: Path, length: int) -> Array:
    rows, seen = read_rows(path), set()
    width = MOT15_COLUMNS if len(rows[0].numbers) == MOT15_COLUMNS else COLUMNS
    for place, numbers in rows:
        if len(numbers) != width or not all(map(math.isfinite, numbers)):
            raise InputError(
                f"{place}: expected frame, id, x, y, w, h, consider, class, visibility, "
                "or MOT15's ten numbers, on every line"
            )
        frame, person = numbers[:2]
        if not (frame.is_integer() and 1 <= frame <= length and person.is_integer()):
            raise InputError(f"{place}: expected a frame from 1 to {length}, then a whole id")
        if (frame, person) in seen:
            raise InputError(f"{place}: id {person:g} has two boxes on frame {frame:g}")
        if width == COLUMNS and not 0 <= numbers[8] <= 1:
            raise InputError(f"{place}: visibility must be from 0 to 1, not {numbers[8]:g}")
        seen.add((frame, person))
    return np.array([row.numbers for row in rows])


def _estimated_visibility(boxes: Array, size: Array) -> Array:
    """The share of each box that is in the image, and not behind one whose feet are lower."""
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    points = low[:, None] + _GRID * boxes[:, None, 2:]
    within = ((points[:, :, None] >= low) & (points[:, :, None] < high)).all(-1)
    nearer = high[:, 1] > high[:, None, 1]
    hidden = (within & nearer[:, None]).any(-1)
    return (~hidden & ((points >= 0) & (points < size)).all(-1)).mean(1)
