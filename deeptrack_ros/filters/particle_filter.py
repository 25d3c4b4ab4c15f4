"""The particle filter: equations 1 to 6 of Mozhdehi and Medeiros."""

from collections.abc import Iterable

import numpy as np

from deeptrack_ros.types import Array

VELOCITY_GAIN = 0.4
# After a longer gap between frames, in seconds, the old velocity says little.
LONGEST_COAST = 0.3


class ParticleFilter:
    """Weighted samples of the state [u, v, du, dv, ...]: a position, its change in a second, and
    whatever else a tracker lets its particles carry.
    """

    def __init__(self, count: int, state: Iterable[float], random: np.random.Generator) -> None:
        self.states = np.tile(np.fromiter(state, float), (count, 1))
        self.weights = np.full(count, 1 / count)
        self._random = random

    @property
    def positions(self) -> Array:
        return self.states[:, :2]

    @property
    def velocities(self) -> Array:
        return self.states[:, 2:4]

    @property
    def effective_size(self) -> float:
        """Equation 5."""
        return float(1 / np.square(self.weights).sum())

    def predict(self, seconds: float | Array) -> None:
        """Equations 3 and 4: move at constant velocity."""
        self.positions[:] += self.velocities * seconds

    def scatter(self, sigmas: Array) -> None:
        """Add Gaussian noise; `sigmas` is given for each dimension, or each particle too."""
        self.states += sigmas * self._random.standard_normal(self.states.shape)

    def move_to(self, positions: Array, origins: Array, seconds: float) -> None:
        """Take refined positions. Velocities follow the step from `origins`, the last frame's."""
        self.positions[:] = positions
        self.velocities[:] += VELOCITY_GAIN * ((positions - origins) / seconds - self.velocities)

    def weigh(self, likelihoods: Array) -> None:
        """Multiply the weights and normalise. Evidence against every particle changes nothing."""
        weights = self.weights * likelihoods
        if (total := weights.sum()) > 0:
            self.weights = weights / total

    def resample_below(self, share: float) -> None:
        """Resample, systematically, if the effective size is at most `share` of the particles."""
        count = len(self.weights)
        if self.effective_size <= share * count:
            pointers = (np.arange(count) + self._random.random()) / count
            self.states = self.states[np.searchsorted(np.cumsum(self.weights)[:-1], pointers)]
            self.weights = np.full(count, 1 / count)

    def mean(self) -> Array:
        """Equation 6."""
        return self.weights @ self.states

    def spread(self, position: Array) -> Array:
        """The 2x2 second moment of the particles' positions about `position`."""
        offsets = self.positions - position
        return (offsets.T * self.weights) @ offsets
