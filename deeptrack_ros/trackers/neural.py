"""The base of the papers' trackers, which run a pretrained backbone and need torch."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import torch

from deeptrack_ros.features.crew import Crew
from deeptrack_ros.features.device import open_runtime
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.types import Array, Estimate

LARGEST_BATCH = 16


@contextmanager
def _inference() -> Iterator[None]:
    # Until a new thread first asks for the limit, its FFTs use every core and round differently.
    torch.get_num_threads()
    with torch.inference_mode():
        yield


class NeuralTracker(Tracker):
    def __init__(self, settings: TrackerSettings, backbone: Graph) -> None:
        super().__init__(settings)
        self._backbone, self.device_name = open_runtime(
            backbone, settings.device, settings.threads, settings.gpu_runtime
        )
        cores = len(os.sched_getaffinity(0)) // settings.threads
        batched = self._backbone.device.type == "cuda"
        self._crew = Crew(LARGEST_BATCH if batched else max(1, min(cores + 1, 4)), batched)

    def sibling(self) -> "NeuralTracker":
        other = copy.copy(self)
        other._backbone = self._crew.share(self._backbone)
        return other

    def run_together(self, updates: Sequence[Callable[[], object]]) -> None:
        self._crew.run(updates)

    @_inference()
    def init(self, frame: Array, box: Iterable[float], stamp: float | None = None) -> Estimate:
        return super().init(frame, box, stamp)

    @_inference()
    def update(self, frame: Array, stamp: float | None = None) -> Estimate:
        return super().update(frame, stamp)
