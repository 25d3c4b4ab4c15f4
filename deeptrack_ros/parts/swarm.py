"""The first paper's loop, with all particles on one response map."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deeptrack_ros.parts.particle_filter import LONGEST_COAST, ParticleFilter
from deeptrack_ros.parts.response import Response
from deeptrack_ros.types import Array, Box

# The rest stand still, since targets stop and turn more abruptly than a constant velocity allows.
MOVING_SHARE = 0.6
# Scatter in target sizes: most particles stay near, and some go far to catch a sudden move.
NEAR, FAR = 0.15, 0.8
FAR_SHARE = 0.3
# A peak's likelihood is its height to this power.
SHARPNESS = 6.0
# A peak this many target sizes from a particle's prediction counts half.
JUMP = 1.5
# The scatter of log width and log height.
SIZE_NOISE = 0.025


class Mode(NamedTuple):
    box: Box
    velocity: Array
    spread: Array
    """Of all the particles' positions about this mode, so rival modes widen it."""


class Swarm:
    """Each particle is [u, v, du, dv, log w, log h]."""

    def __init__(
        self, count: int, resample_below: float, box: Box, random: np.random.Generator
    ) -> None:
        self._particles = ParticleFilter(count, _state(box, np.zeros(2)), random)
        self._resample_below, self._random = resample_below, random
        self.scattered = self._particles.positions.copy()

    def step(self, response: Response, size: Array, seconds: float, jolt: Array) -> Mode:
        """Resample, predict, scatter, climb and weigh. Returns the mode with the most weight."""
        particles, side = self._particles, math.sqrt(size.prod())
        particles.resample_below(self._resample_below)
        origins = particles.positions.copy()
        moving, far = self._random.random((2, len(origins), 1))
        particles.predict(min(seconds, LONGEST_COAST) * (moving < MOVING_SHARE))
        particles.positions[:] += jolt * (moving < MOVING_SHARE)
        predicted = particles.positions.copy()
        reach = np.where(far < FAR_SHARE, FAR, NEAR) * (side, side, 0, 0, 0, 0)
        particles.scatter(reach + np.array([0, 0, 0, 0, SIZE_NOISE, SIZE_NOISE]))
        self.scattered = particles.positions.copy()

        peaks, modes = np.unique(response.climb(self.scattered), return_inverse=True)
        particles.move_to(response.peak_positions(peaks)[modes], origins, seconds)
        heights = np.maximum(response.values.ravel()[peaks], 1e-3)
        jumps = np.square(particles.positions - predicted).sum(1) / (JUMP * side) ** 2
        particles.weigh(((heights / heights.max()) ** SHARPNESS)[modes] / (1 + jumps))

        self._members = particles.heaviest(modes)
        state = particles.mean(self._members)
        return Mode(Box.around(state[:2], size), state[2:4], particles.spread(state[:2]))

    def weigh_sizes(self, likelihood_of: Callable[[Array], Array]) -> Array:
        """Weigh the heaviest mode's particles among themselves, and return their mean size."""
        particles, members = self._particles, self._members
        likelihoods = np.ones(len(members))
        own = likelihood_of(particles.states[members, 4:])
        likelihoods[members] = own / np.average(own, weights=particles.weights[members])
        particles.weigh(likelihoods)
        return np.exp(particles.mean(members)[4:])

    def resize(self, size: Array) -> None:
        """Move the particles' sizes together, so that their mean is `size`."""
        self._particles.states[:, 4:] += np.log(size) - self._particles.mean()[4:]

    def carry(self, step: Array, velocity: Array) -> None:
        """Move all particles along with a target that was followed without them."""
        self._particles.positions[:] += step
        self._particles.velocities[:] = velocity

    def gather_at(self, box: Box, velocity: Array) -> None:
        self._particles.states[:] = _state(box, velocity)


def _state(box: Box, velocity: Array) -> Array:
    return np.concatenate([box.centre, velocity, np.log(box.size)])
