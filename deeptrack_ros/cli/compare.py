"""Fail, naming the frames, if a track departs from a saved one."""

import argparse
from pathlib import Path

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.comparison import departures, describe_runs, read_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("result", metavar="RESULT", type=Path, help="A CSV file or a bag from deeptrack track.")
    add("baseline", metavar="BASELINE", type=Path, help="The same, from a run that you trust.")
    add("--min-iou", type=float, default=0.7, help="The least overlap of two boxes. Default: 0.7.")
    add("--allow", type=int, default=0, metavar="N", help="Frames that may depart. Default: 0.")


def run(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.min_iou <= 1:
        raise InputError(f"--min-iou must be from 0 to 1, not {arguments.min_iou}")
    result, baseline = read_result(arguments.result), read_result(arguments.baseline)
    found = departures(result, baseline, arguments.min_iou)
    for reason, frames in found.items():
        print(f"{reason}: frames {describe_runs(frames)}")
    count = len({frame for frames in found.values() for frame in frames})
    verdict = f"{count} of {len(result.keys() | baseline.keys())} frames depart from the baseline"
    if count > arguments.allow:
        raise InputError(verdict)
    print(verdict)
