"""Runs `deeptrack` in a test's own folder, and reads what it wrote."""

import csv
import resource
import subprocess
import sys
from pathlib import Path

from helpers import box, iou

from deeptrack_ros.boxes import describe
from deeptrack_ros.cli.main import main

EXECUTABLE = Path(sys.executable).with_name("deeptrack")
ROI = describe(box(0))


def deeptrack(line):
    return main(line.split())


def track(source, options=""):
    """The exit code, and the rows."""
    code = deeptrack(f"track {source} --roi {ROI} --output b.csv --overwrite {options}")
    return code, rows("b.csv")


def with_little_room(line, most_bytes, **options):
    """As a process that cannot write a larger file, which is how a full disk fails too."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = [EXECUTABLE, *line.split()]
    return subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, **options)


def rows(name):
    with open(name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(found, name):
    return [float(row[name]) for row in found]


def is_on_target(row, number):
    return iou([row[key] for key in "xywh"], box(number)) > 0.7


def snapshot(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
