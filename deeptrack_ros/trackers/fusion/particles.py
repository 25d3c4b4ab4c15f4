"""Where the target may be: the first paper's particles, which move to a response's peak."""

import math

import numpy as np

from deeptrack_ros.filters.particle_filter import ParticleFilter
from deeptrack_ros.trackers.fusion import motion
from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.types import Array, Box


class ParticleSet:
    """Velocities are relative to the scene, and not to the image."""

    def __init__(
        self,
        box: Box,
        count: int,
        resample_below: float,
        random: np.random.Generator,
        tuning: Tuning,
    ) -> None:
        self._filter = ParticleFilter(count, (*box.centre, 0, 0), random)
        self._resample_below, self._tuning = resample_below, tuning
        self._size, self._unseen = box.size, 0.0
        self.box = box
        """The particles' mean, at the size at which the target was last seen."""
        self.scattered = self._filter.positions.copy()

    @property
    def _side(self) -> float:
        return math.sqrt(self.box.w * self.box.h)

    def predict(self, seconds: float, ego_shift: Array) -> None:
        particles, (span, left) = self._filter, motion.coast(seconds, self._tuning)
        particles.predict(span)
        particles.states *= 1, 1, left, left
        particles.positions[:] += ego_shift
        self._unseen += seconds
        self.box = Box.around(particles.mean()[:2], self._size)
        particles.scatter(np.full(4, self._tuning.diffusion * self._side * math.sqrt(seconds)))
        self.scattered = particles.positions.copy()

    def support(self, boxes: Array) -> Array:
        """The particles' weight around each box."""
        return self._closeness(motion.centres(boxes)) @ self._filter.weights

    def spread(self, box: Box) -> Array:
        return self._filter.spread(box.centre)

    def update(self, box: Box, size_gain: float) -> Box:
        """Weigh the particles by a peak, and move them onto it. Returns the target's box."""
        particles, centre = self._filter, box.centre
        # No velocity can be read from a leap, such as to a target that returns elsewhere.
        reach = self._side * (1 + self._unseen)
        innovation = (centre - self.box.centre) * (math.dist(centre, self.box.centre) < 2 * reach)
        velocity = particles.mean()[2:] + motion.velocity_change(
            innovation, self._unseen, self._tuning
        )
        particles.weigh(self._closeness(centre[None])[0])
        particles.resample_below(self._resample_below)
        particles.positions[:] = centre
        particles.velocities[:] += (velocity - particles.velocities) / 2
        particles.velocities[:] += velocity - particles.mean()[2:]
        self.resize(box.size, size_gain)
        self.box, self._unseen = Box.around(centre, self._size), 0.0
        return self.box

    def resize(self, size: Array, gain: float) -> None:
        self._size = self._size * (size / self._size) ** gain

    def _closeness(self, centres: Array) -> Array:
        errors = (self._filter.positions - centres[:, None]) / (
            self._tuning.position_noise * self._side
        )
        return motion.closeness(np.einsum("cpi,cpi->cp", errors, errors))
