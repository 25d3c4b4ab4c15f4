"""The deep convolutional particle filter: Algorithm 1 of Mozhdehi and Medeiros."""

import math

import numpy as np

from deeptrack_ros.filters.particle_filter import LONGEST_COAST, ParticleFilter
from deeptrack_ros.trackers.hcft import HcftTracker
from deeptrack_ros.trackers.settings import DcpfSettings
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size


class DcpfTracker(HcftTracker):
    settings: DcpfSettings

    def _start(self, frame: Array, box: Box) -> None:
        super()._start(frame, box)
        self._particles = ParticleFilter(self.settings.particles, (*box.centre, 0, 0), self._random)
        self._size = math.sqrt(box.w * box.h)

    def _correct(self, frame: Array, box: Box) -> None:
        self._particles.states[:] = *box.centre, 0, 0

    def _step(self, frame: Array, seconds: float) -> Estimate:
        settings, particles, filters = self.settings, self._particles, self._filters
        before = particles.positions.copy()
        particles.predict(min(seconds, LONGEST_COAST))
        noise = np.repeat([settings.position_noise, settings.velocity_noise / seconds], 2)
        particles.scatter(noise * self._size)
        scattered = particles.positions.copy()

        search = filters.search_shared if settings.cnn_pass == "shared" else filters.search
        matches = search(frame, scattered)
        particles.move_to(
            np.clip([m.position for m in matches], 0, frame_size(frame)), before, seconds
        )
        particles.weigh(np.array([max(match.response.values.sum(), 0) for match in matches]))
        best = matches[particles.weights.argmax()]
        particles.resample_below(settings.resample_below)

        state = particles.mean()
        self._internals = Internals(scattered, best.response.values, best.response.region)
        return self._conclude(frame, state, particles.spread(state[:2]), best, seconds)
