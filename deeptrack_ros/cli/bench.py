"""Time the Python API, deeptrack track and the node on generated footage; check a GPU."""

import argparse
import json
import logging
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from deeptrack_ros.cli.options import add_setting_options, given_settings, positive
from deeptrack_ros.errors import DeeptrackError, SettingError
from deeptrack_ros.evaluation import benchmarks
from deeptrack_ros.evaluation.benchmarks import Row
from deeptrack_ros.evaluation.report import markdown_table
from deeptrack_ros.trackers.settings import FusionSettings, TrackerSettings

PARTS = ("gpu", "api", "targets", "track", "node")
FEWEST_FRAMES = 5

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        nargs="+",
        choices=PARTS,
        help="Default: gpu with --device cuda, node where there is ROS, and the rest.",
    )
    parser.add_argument("--frames", type=positive, default=300, help="In each case.")
    add_setting_options(parser)


def run(arguments: argparse.Namespace) -> None:
    settings, frames = given_settings(arguments), max(arguments.frames, FEWEST_FRAMES)
    FusionSettings.from_values(settings)
    unavailable = {"gpu": settings.get("device") != "cuda", "node": find_spec("rclpy") is None}
    parts = arguments.only or [part for part in PARTS if not unavailable.get(part)]
    if any(unavailable.get(part) for part in parts):
        raise SettingError("gpu needs --device cuda, and node needs ROS")
    shared = {name: settings[name] for name in TrackerSettings.declarations() if name in settings}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    tables = {
        "gpu": benchmarks.gpu_rows(shared),
        "api": benchmarks.api_rows(settings, frames),
        "targets": benchmarks.target_rows(settings, frames),
        "track": benchmarks.command_rows(options, frames),
        "node": _node_rows(settings, frames),
    }
    logging.getLogger("deeptrack_ros.targets").setLevel(logging.WARNING)
    for part in parts:
        logger.info("timing %s", part)
        _print_tables(tables[part])


def _print_tables(rows: Iterator[Row]) -> None:
    """One for each set of columns. What was measured is printed, also if a later case fails."""
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    try:
        for row in rows:
            tables.setdefault(tuple(row), []).append(list(row.values()))
    finally:
        for headings, cells in tables.items():
            print(markdown_table(list(headings), cells), end="\n\n", flush=True)


def _node_rows(settings: dict[str, Any], frames: int) -> Iterator[Row]:
    command = [sys.executable, "-m", "deeptrack_ros.ros.bench", json.dumps(settings), str(frames)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bench:
        yield from (json.loads(line) for line in bench.stdout or () if line.startswith("{"))
    if bench.returncode:
        raise DeeptrackError("the node could not be timed")
