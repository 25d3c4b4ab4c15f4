"""The CSV file of `deeptrack track`: a row for each target in each frame."""

import csv
from collections.abc import Sequence
from typing import TextIO

from deeptrack_ros.targets.target import Report

NUMBERS = ("frame", "stamp", "x", "y", "w", "h", "score")
COLUMNS = (*NUMBERS, "state", "visible", "vx", "vy", "id", "class_id")
# A spreadsheet would run a cell that starts with one of these, and drops a first apostrophe.
RISKY_STARTS = tuple("=+-@\t\r\n '")


def as_cell(text: str) -> str:
    text = text.replace("\0", "\ufffd")
    return f"'{text}" if text.startswith(RISKY_STARTS) else text


class BoxTable:
    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file)
        self._rows.writerow(COLUMNS)

    def write(self, number: int, stamp: float, reports: Sequence[Report]) -> None:
        start = number, f"{stamp:.4f}"
        if not reports:
            self._rows.writerow([*start, *["nan"] * 4, 0, "idle", 0, "nan", "nan", "", ""])
        for id, class_id, estimate, _ in reports:
            box = (f"{value:.2f}" for value in estimate.box)
            verdict = f"{estimate.score:.3f}", estimate.state, int(estimate.visible)
            velocity = (f"{value:.1f}" for value in estimate.velocity)
            self._rows.writerow([*start, *box, *verdict, *velocity, as_cell(id), as_cell(class_id)])
