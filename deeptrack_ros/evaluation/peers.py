"""OpenCV's trackers behind this project's interface, with their default settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import ModelError
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.types import Array, Box, Estimate, State

# For each peer: OpenCV's class, and for each of its model parameters, the file's pattern.
PEERS: dict[str, tuple[str, dict[str, str]]] = {
    "csrt": ("TrackerCSRT", {}),
    "kcf": ("TrackerKCF", {}),
    "nano": (
        "TrackerNano",
        {"backbone": "nanotrack_backbone*.onnx", "neckhead": "nanotrack_head*.onnx"},
    ),
    "vit": ("TrackerVit", {"net": "*vittrack*.onnx"}),
}
# The score from which a peer counts as visible. TrackerNano's own flag is always true.
LEAST_SCORES = {"nano": 0.98, "vit": 0.4}


def model_files(name: str, folder: Path | None) -> dict[str, str]:
    """The peer's weights. Raises ModelError if it cannot run here."""
    class_name, patterns = PEERS[name]
    files = {}
    for parameter, pattern in patterns.items():
        found = sorted(folder.glob(pattern)) if folder else []
        if not found:
            raise ModelError(f"{name} needs --peer-weights, a folder that holds {pattern}")
        files[parameter] = str(found[0].resolve())
    if not hasattr(cv2, class_name):
        raise ModelError(
            f"OpenCV {cv2.__version__} here has no {class_name}; "
            "the peers need opencv-contrib-python-headless 5"
        )
    return files


class Peer(Tracker):
    """Visible means success, and a high enough score if any. After a failure the box stays."""

    def __init__(self, name: str, files: dict[str, str], threads: int) -> None:
        super().__init__(TrackerSettings(threads=threads))
        cv2.setNumThreads(threads)
        class_name, self._least_score = PEERS[name][0], LEAST_SCORES.get(name)
        parameters = getattr(cv2, f"{class_name}_Params")()
        for parameter, file in files.items():
            setattr(parameters, parameter, file)
        self._create: Callable[[], Any] = lambda: getattr(cv2, class_name).create(parameters)

    def _start(self, frame: Array, box: Box) -> None:
        self._tracker = self._create()
        self._tracker.init(frame, [round(value) for value in box])

    def _step(self, frame: Array, seconds: float) -> Estimate:
        try:
            found, box = self._tracker.update(frame)
        except cv2.error:  # Some raise when their box leaves the frame.
            found, box = False, ()
        score, visible = float(found), found
        if found and self._least_score is not None:
            score = min(max(self._tracker.getTrackingScore(), 0.0), 1.0)
            visible = score >= self._least_score
        return peer_estimate(Box(*box) if found else self._last.box, score, visible)


def peer_estimate(box: Box, score: float, visible: bool) -> Estimate:
    """With no velocity or covariance, which peers do not give."""
    state = State.TRACKING if visible else State.LOST
    return Estimate(box, score, state, np.full(2, np.nan), np.full((2, 2), np.nan))
