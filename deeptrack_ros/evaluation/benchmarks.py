"""Times the Python API and `deeptrack track`, and checks a GPU against the CPU."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deeptrack_ros.boxes import describe, overlap
from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.media.clips import Clip
from deeptrack_ros.media.video_writer import VideoWriter
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import create_tracker
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Picture

Row = dict[str, str]

# Width, height, and the target's side.
CASES = [
    (320, 240, 12),
    (640, 480, 12),
    (640, 480, 80),
    (1920, 1080, 12),
    (1920, 1080, 600),
    (3840, 2160, 12),
    (3840, 2160, 80),
    (3840, 2160, 600),
]
GPU_CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "fusion, balanced": ("fusion", {}),
    "fusion, accurate": ("fusion", {"preset": "accurate"}),
    "dcpf, 100 particles": ("dcpf", {"particles": 100}),
    "two_stream": ("two_stream", {}),
}
GPU_FRAMES, LEAST_AGREEMENT = 30, 0.9


class Run(NamedTuple):
    init_ms: float
    update_ms: Array
    boxes: Array


def case_cells(width: int, height: int, side: int) -> Row:
    return {"Image": f"{width}x{height}", "Target, px": str(side)}


def api_rows(settings: Mapping[str, Any], frames: int) -> Iterator[Row]:
    tracker = create_tracker(**settings)
    for case in CASES:
        clip = Clip(*case)
        run = _follow(tracker, clip, frames)
        truth = np.array([clip.boxes(number)[0] for number in range(1, frames)])
        yield case_cells(*case) | {
            "init, ms": f"{run.init_ms:.1f}",
            "update, ms": f"{run.update_ms.mean():.2f}",
            "99th percentile": f"{np.percentile(run.update_ms, 99):.1f}",
            "IoU": f"{overlap(run.boxes, truth).mean():.2f}",
        }


def target_rows(settings: Mapping[str, Any], frames: int) -> Iterator[Row]:
    """Each count is timed over the same eight targets, since some cost more than others."""
    clip, model, means = Clip(1280, 720, 80, count=8), create_tracker(**settings), []
    for count in (1, 2, 4, 8):
        seconds = []
        for first in range(0, 8, count):
            session = Session(model, SessionSettings())
            for number, box in enumerate(clip.boxes(0)[first : first + count]):
                session.request(Request(box, str(number)))
            answers = (session.process(Picture.of(clip.render(n)), n / 30) for n in range(frames))
            seconds += [answer.seconds for answer in answers][1:]
        means.append(1000 * statistics.mean(seconds))
        ratio = f"{means[-1] / means[0]:.1f}"
        yield {"Targets": str(count), "A frame, ms": f"{means[-1]:.2f}", "Times one": ratio}


def command_rows(options: list[str], frames: int) -> Iterator[Row]:
    """A frame's time includes decoding, and is the gap between two rows of output."""
    for case in CASES[0], CASES[2], CASES[4], CASES[7]:
        clip, row = Clip(*case), case_cells(*case)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "clip.mp4"
            with closing(VideoWriter(path, 30)) as video:
                for number in range(frames):
                    video.write(clip.render(number))
            command = [sys.executable, "-u", "-m", "deeptrack_ros.cli.main", "track", str(path)]
            command += ["--roi", describe(clip.boxes(0)[0]), *options]
            row["First row, s"], row["A frame, ms"] = _time_rows(command)
            row["With --video"] = _time_rows([*command, "--video", f"{folder}/drawn.mp4"])[1]
        yield row


def gpu_rows(settings: Mapping[str, Any]) -> Iterator[Row]:
    """Raises, after the last row, if a tracker does not give the CPU's track."""
    clip, failures = Clip(640, 480, 80), []
    for label, (name, own) in GPU_CASES.items():
        gpu, cpu = (
            _follow(create_tracker(name, **{**settings, **own, "device": device}), clip, GPU_FRAMES)
            for device in (settings["device"], "cpu")
        )
        agreement = overlap(gpu.boxes, cpu.boxes).mean()
        failures += [label] * (not agreement >= LEAST_AGREEMENT)
        yield {
            "Tracker": label,
            "GPU, ms": f"{gpu.update_ms.mean():.2f}",
            "CPU, ms": f"{cpu.update_ms.mean():.2f}",
            "IoU with the CPU": f"{agreement:.3f}",
        }
    if failures:
        raise DeeptrackError(f"the GPU's track is not the CPU's for: {'; '.join(failures)}")


def _follow(tracker: Tracker, clip: Clip, frames: int) -> Run:
    times, boxes = [], []
    for number in range(frames):
        image, first_box = clip.render(number), clip.boxes(0)[0]
        began = time.perf_counter()
        boxes.append((tracker.update(image) if number else tracker.init(image, first_box)).box)
        times.append(1000 * (time.perf_counter() - began))
    return Run(times[0], np.array(times[1:]), np.array(boxes[1:]))


def _time_rows(command: list[str]) -> tuple[str, str]:
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as run:
            times = [time.perf_counter() for _ in run.stdout or ()][1:]
        if run.returncode:
            log.seek(0)
            raise DeeptrackError(f"deeptrack track failed: {log.read()[-500:]}")
    return f"{times[0] - began:.1f}", f"{1000 * np.diff(times).mean():.1f}"
