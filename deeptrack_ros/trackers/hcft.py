"""Hierarchical convolutional features (Ma et al.), the first paper's baseline."""

import numpy as np

from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.filters.hcft_filters import HcftFilters, Match
from deeptrack_ros.trackers.neural import NeuralTracker
from deeptrack_ros.trackers.settings import HcftSettings
from deeptrack_ros.trackers.visibility import UsualPeak
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size


class HcftTracker(NeuralTracker):
    settings: HcftSettings

    def __init__(self, settings: HcftSettings) -> None:
        super().__init__(settings, backbone_graph(settings.backbone, settings.weights_dir))

    def _start(self, frame: Array, box: Box) -> None:
        coarse_to_fine = self.settings.layer_fusion == "coarse_to_fine"
        self._filters = HcftFilters(
            self._backbone, frame, box, self.settings.channels, coarse_to_fine
        )
        self._usual_peak = UsualPeak()

    def _step(self, frame: Array, seconds: float) -> Estimate:
        before = self._last.box.centre
        [match] = self._filters.search(frame, before[None])
        self._internals = Internals(np.empty((0, 2)), match.response.values, match.response.region)
        state = np.array([*match.position, *(match.position - before) / seconds])
        return self._conclude(frame, state, np.zeros((2, 2)), match, seconds)

    def _conclude(
        self, frame: Array, state: Array, spread: Array, match: Match, seconds: float
    ) -> Estimate:
        """Learn at the state [u, v, du, dv], as HCFT does on every frame, and report it."""
        centre = np.clip(state[:2], 0, frame_size(frame))
        self._filters.learn(frame, centre, self.settings.learning_rate)
        score = self._usual_peak.score(float(match.response.values.max()))
        return self._report(
            Box.around(centre, self._last.box.size), score, state[2:], spread, seconds
        )
