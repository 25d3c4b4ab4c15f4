"""Finds the frames in which two runs on the same footage published different things."""

import csv
import io
import itertools
import math
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np

from deeptrack_ros.boxes import as_box, overlap
from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import read_text
from deeptrack_ros.media.bag_files import is_bag
from deeptrack_ros.media.box_table import as_cell
from deeptrack_ros.media.messages import DETECTIONS, box_of_detection
from deeptrack_ros.types import Box

# For each frame, the box of each visible target.
Result = dict[int, dict[str, Box]]

NEEDED = ("frame", "x", "y", "w", "h", "visible", "id")
FLAGS = {"1": True, "true": True, "0": False, "false": False}
# A CSV file keeps two decimals, which must not count as a departure from a bag's exact box.
ROUNDING = 0.006


def read_result(path: Path) -> Result:
    result = _read_bag(path) if is_bag(path) else _read_table(path)
    if not result:
        raise InputError(f"{path} holds no frames")
    return result


def departures(result: Result, baseline: Result, least_overlap: float) -> dict[str, list[int]]:
    found = defaultdict(list)
    for frame in sorted(result.keys() | baseline.keys()):
        if frame not in result or frame not in baseline:
            found[f"only in the {'result' if frame in result else 'baseline'}"].append(frame)
            continue
        for id in sorted(result[frame].keys() | baseline[frame].keys()):
            new, old = result[frame].get(id), baseline[frame].get(id)
            if new is None or old is None:
                reason = f"is visible only in the {'result' if new else 'baseline'}"
            elif np.allclose(new, old, 0, ROUNDING):
                continue
            elif overlap(np.array(new), np.array(old)) < least_overlap:
                reason = f"overlaps its baseline by less than {least_overlap:g}"
            else:
                continue
            found[f"target {id!r} {reason}"].append(frame)
    return found


def describe_runs(frames: list[int]) -> str:
    """Such as "3, 7-9"."""
    groups = itertools.groupby(enumerate(frames), lambda pair: pair[1] - pair[0])
    runs = [[frame for _, frame in group] for _, group in groups]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _read_bag(path: Path) -> Result:
    from deeptrack_ros.media.bags import BagReader  # Slow to import.

    with closing(BagReader(path)) as bag:
        topics = bag.of_type(DETECTIONS)
        topics = [topic for topic in topics if topic.endswith("/deeptrack/detections")] or topics
        if len(topics) != 1:
            raise InputError(f"{path} needs one topic of detections, and has {topics or 'none'}")
        result = {
            number: {
                _without_point(as_cell(d.id)): box_of_detection(d)
                for d in record.message().detections
            }
            for number, record in enumerate(bag.records(topics))
        }
        bag.losses.check()
        return result


def _read_table(path: Path) -> Result:
    lines = io.StringIO(read_text(path))
    for start, line in enumerate(lines, 1):  # noqa: B007 (Title lines may come first.)
        if set(NEEDED) <= set(re.findall(r"\w+", line.lower())):
            break
    else:
        raise InputError(f"{path} has no header with the columns {', '.join(NEEDED)}")
    delimiter = max(",;\t|", key=line.count)
    rows = csv.reader(itertools.chain([line], lines), delimiter=delimiter, skipinitialspace=True)
    names = [name.strip().lower() for name in next(rows)]
    result: Result = {}
    try:
        for row in rows:
            if any(cell.strip() for cell in row):
                _add_row(result, dict(zip(names, map(str.strip, row), strict=False)))
    except (csv.Error, KeyError, ValueError, InputError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}, line {start - 1 + rows.line_num}: {reason}") from None
    return result


def _add_row(result: Result, cells: dict[str, str]) -> None:
    def number(name: str) -> float:
        return float(cells[name].replace(",", "."))

    if not math.isfinite(frame := number("frame")) or not frame.is_integer():
        raise ValueError(f"frame must be a whole number, not {cells['frame']!r}")
    if (visible := FLAGS.get(_without_point(cells["visible"].lower()))) is None:
        raise ValueError(f"visible must be 0 or 1, not {cells['visible']!r}")
    boxes = result.setdefault(int(frame), {})
    if visible:
        boxes[_without_point(cells["id"])] = as_box([number(name) for name in "xywh"])


def _without_point(text: str) -> str:
    """pandas saves 1 as 1.0 in a column that has gaps."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
