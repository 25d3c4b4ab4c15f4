"""Reads files of boxes, as data sets ship them and as people save them."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import split_fields
from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Array

ABSENT = [np.nan] * 4
# In place of a box: unknown, and in a tracker's results, a start and a failure.
VOT_CODES = (0, 1, 2)
BOX_COLUMNS = ({"x", "left"}, {"y", "top"}, {"w", "width"}, {"h", "height"})
OTHER_CONVENTIONS = {"x2", "xmax", "x_max", "right", "cx", "x_center"}


class Row(NamedTuple):
    place: str
    """The file and the line, for messages."""
    numbers: list[float]


def read_boxes(path: Path) -> Array:
    """One x, y, w, h for each row; NaN where there is no box."""
    return read_truth(path)[0]


def read_truth(path: Path) -> tuple[Array, Array]:
    """The boxes, and which rows say that the frame was not labelled, as VOT's lone 0 does."""
    rows = read_rows(path, box_columns=True)
    width = next((len(row.numbers) for row in rows if len(row.numbers) > 1), 4)
    for row in rows:
        # VOT mixes rectangles and polygons in one file.
        if len(row.numbers) not in ({1, 4, 8} if width in (4, 8) else {width}):
            raise InputError(f"{row.place}: expected {width} numbers, found {len(row.numbers)}")
    unlabelled = [len(row.numbers) == 1 and row.numbers[0] in VOT_CODES for row in rows]
    return np.array([_box_of(row) for row in rows]), np.array(unlabelled)


def read_alov(path: Path) -> dict[int, list[float]]:
    """An ALOV++ file's boxes, by frame number from 1."""
    boxes = {}
    for place, numbers in read_rows(path):
        if len(numbers) != 9 or not numbers[0].is_integer() or numbers[0] < 1:
            raise InputError(f"{place}: expected a frame number and four corners")
        boxes[int(numbers[0])] = _box_of(Row(place, numbers[1:]))
    return boxes


def read_flags(path: Path) -> Array:
    """A 0 or a 1 for each frame or attribute, on one line or on many."""
    return np.array([number != 0 for row in read_rows(path) for number in row.numbers])


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_rows(path: Path, box_columns: bool = False) -> list[Row]:
    """With `box_columns`, only x, y, w and h if a header names them."""
    rows: list[Row] = []
    columns: list[int] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        place, fields = f"{path}, line {number}", _fields_of(line)
        if not fields:
            continue
        try:
            chosen = [fields[column] for column in columns] or fields
            rows.append(Row(place, [float(field) for field in chosen]))
        except (ValueError, IndexError):
            # Titles and headers come first, and a damaged row must not pass for one.
            numeric = sum(bool(re.fullmatch(r"[-+\d.]+", field)) for field in fields)
            if rows or 2 * numeric > len(fields):
                raise InputError(f"{place}: expected numbers, found {line[:60]!r}") from None
            if box_columns:
                columns = _named_columns(place, fields) or columns
    if not rows:
        raise InputError(f"{path} has no rows of numbers")
    return rows


def _fields_of(line: str) -> list[str]:
    if re.match(r"\s*#(?![A-Z/0]+[!?]|N/A)", line):  # A comment, and not a spreadsheet's #VALUE!.
        return []
    if re.match(r"m\d+,", line):  # A VOT mask starts with its bounding box.
        return line[1:].split(",")[:4]
    if len(re.split(r"[;\t]", line.strip())) >= 4:  # A comma between digits is then a decimal one.
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return split_fields(line)


def _named_columns(place: str, fields: list[str]) -> list[int]:
    """Where a header puts x, y, w and h; empty if it does not name them."""
    names = [field.lower() for field in fields]
    if len(names) < 8 and OTHER_CONVENTIONS.intersection(names):
        raise InputError(f"{place}: columns must be x, y, w, h, with x, y the top left corner")
    found = [i for aliases in BOX_COLUMNS for i, name in enumerate(names) if name in aliases]
    is_tlp = len(names) == 6 and re.search("lost|absent|occlu", names[5])
    return found if len(found) == 4 and not is_tlp else []


def _box_of(row: Row) -> list[float]:
    numbers = np.array(row.numbers)
    if np.isinf(numbers).any():
        raise InputError(f"{row.place}: a value is infinite")
    match row.numbers:
        case [code] if np.isnan(code) or code in VOT_CODES:
            box = ABSENT
        case [_, _, _, _]:
            box = row.numbers
        case [_, x, y, w, h, gone] if gone in (0, 1):  # TLP.
            box = ABSENT if gone else [x, y, w, h]
        case _ if len(numbers) == 8:
            corners = numbers.reshape(4, 2)
            box = [*corners.min(0), *np.ptp(corners, axis=0)]
        case _:
            raise InputError(
                f"{row.place}: expected x,y,w,h, or four corners, or TLP's frame,x,y,w,h,absent"
            )
    return box if np.isfinite(box).all() and min(box[2:]) > 0 else ABSENT
