"""The base of every tracker that runs a backbone."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch

from deeptrack_ros.features.crew import Crew
from deeptrack_ros.features.device import open_runtimes
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.types import Array, Box, Estimate


@contextmanager
def _inference() -> Iterator[None]:
    # Until a new thread first asks for the limit, its FFTs use every core and round differently.
    torch.get_num_threads()
    with torch.inference_mode():
        yield


class NeuralTracker(Tracker):
    def __init__(self, settings: TrackerSettings, *graphs: Graph) -> None:
        super().__init__(settings)
        self._runtimes, self.device_name = open_runtimes(
            graphs, settings.device, settings.threads, settings.gpu_runtime
        )

    @property
    def _backbone(self) -> Runtime:
        return self._runtimes[0]

    @property
    def prefers_batches(self) -> bool:
        return self._backbone.device.type == "cuda"

    def sibling(self, crew: Crew) -> "NeuralTracker":
        """A tracker for another target, on the same networks. `init` gives it its own state."""
        other = copy.copy(self)
        other._runtimes = [crew.share(runtime) for runtime in self._runtimes]
        return other

    @_inference()
    def init(self, frame: Array, box: Iterable[float], stamp: float | None = None) -> Estimate:
        return super().init(frame, box, stamp)

    @_inference()
    def update(self, frame: Array, stamp: float | None = None) -> Estimate:
        return super().update(frame, stamp)

    @_inference()
    def recognises(self, frame: Array, box: Box) -> bool:
        return super().recognises(frame, box)
