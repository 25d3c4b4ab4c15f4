"""The CSV file of `deeptrack track`: a row for each target in each frame."""

import csv
import math
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from deeptrack_ros.geometry.views import Located, Placed, View
from deeptrack_ros.media.feeds import Played, Result

NUMBERS = ("frame", "stamp", "x", "y", "w", "h", "score")
COLUMNS = (*NUMBERS, "state", "visible", "vx", "vy", "id", "class_id")
IN_CAMERA = ("camera_x", "camera_y", "camera_z")
IN_TARGET_FRAME = ("pose_x", "pose_y", "pose_z", "pose_vx", "pose_vy", "pose_vz")
# Frames whose rows are held back: more than a locator keeps while it waits for depth, then for TF.
MOST_HELD = 300
# A spreadsheet would run a cell that starts with one of these, and drops a first apostrophe.
RISKY_STARTS = tuple("=+-@\t\r\n '")

Row = dict[str, Any]


def as_cell(text: str) -> str:
    text = text.replace("\0", "\ufffd")
    return f"'{text}" if text.startswith(RISKY_STARTS) else text


class BoxTable:
    def __init__(self, file: TextIO, has_depth: bool = False, has_pose: bool = False) -> None:
        columns = COLUMNS + IN_CAMERA * has_depth + IN_TARGET_FRAME * has_pose
        self._writer = csv.DictWriter(file, columns, restval=math.nan)
        self._writer.writeheader()
        self._most_held = MOST_HELD * has_depth
        self._held: dict[View | None, dict[str, Row]] = {}

    def write(self, result: Result) -> None:
        if isinstance(result, Located):
            for report, position in result.positions:
                self._fill(result.view, report.id, IN_CAMERA, position.point)
        elif isinstance(result, Placed):
            assert result.view.followed
            values = *result.pose.translation, *result.velocity
            self._fill(result.view, result.view.followed.id, IN_TARGET_FRAME, values)
        else:
            self._held[result.view] = dict(_rows_of(result))
            self.flush(keep=self._most_held)

    def flush(self, keep: int = 0) -> None:
        while len(self._held) > keep:
            self._writer.writerows(self._held.pop(next(iter(self._held))).values())

    def _fill(self, view: View, id: str, columns: Iterable[str], values: Iterable[float]) -> None:
        if view in self._held:
            self._held[view][id].update(zip(columns, (f"{v:.4f}" for v in values), strict=True))


def _rows_of(played: Played) -> Iterator[tuple[str, Row]]:
    start = played.number, f"{played.stamp:.4f}"
    if not played.answer.reports:
        cells = [*start, *["nan"] * 4, 0, "idle", 0, "nan", "nan", "", ""]
        yield "", dict(zip(COLUMNS, cells, strict=True))
    for id, class_id, estimate, _ in played.answer.reports:
        box = (f"{value:.2f}" for value in estimate.box)
        verdict = f"{estimate.score:.3f}", estimate.state, int(estimate.visible)
        velocity = (f"{value:.1f}" for value in estimate.velocity)
        cells = [*start, *box, *verdict, *velocity, as_cell(id), as_cell(class_id)]
        yield id, dict(zip(COLUMNS, cells, strict=True))
