"""The base of every tracker that runs a backbone."""

from collections.abc import Iterable

import torch

from deeptrack_ros.features.device import open_runtimes
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.types import Array, Estimate


class NeuralTracker(Tracker):
    def __init__(self, settings: TrackerSettings, *graphs: Graph) -> None:
        super().__init__(settings)
        self._runtimes = open_runtimes(graphs, settings.device, settings.threads)
        self._backbone = self._runtimes[0]

    def init(self, frame: Array, box: Iterable[float], stamp: float | None = None) -> Estimate:
        with torch.inference_mode():
            return super().init(frame, box, stamp)

    def update(self, frame: Array, stamp: float | None = None) -> Estimate:
        with torch.inference_mode():
            return super().update(frame, stamp)
