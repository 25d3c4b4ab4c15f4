import numpy as np
import pytest

from deeptrack_ros.filters.particle_filter import ParticleFilter
from deeptrack_ros.filters.response import Response
from deeptrack_ros.types import Box


def test_agrees_with_a_kalman_filter_on_a_linear_gaussian_problem():
    random = np.random.default_rng(0)
    motion, sigmas, sensor_sigma = np.eye(4) + np.eye(4, k=2), np.array([1, 1, 0.5, 0.5]), 2.0
    particles = ParticleFilter(20000, np.zeros(4), random)
    truth, mean, covariance = np.zeros(4), np.zeros(4), np.zeros((4, 4))
    for _ in range(40):
        truth = motion @ truth + random.normal(0, sigmas)
        seen = truth[:2] + random.normal(0, sensor_sigma, 2)

        mean, covariance = motion @ mean, motion @ covariance @ motion.T + np.diag(sigmas**2)
        gain = covariance[:, :2] @ np.linalg.inv(covariance[:2, :2] + sensor_sigma**2 * np.eye(2))
        mean, covariance = mean + gain @ (seen - mean[:2]), covariance - gain @ covariance[:2]

        particles.predict(1.0)
        particles.scatter(sigmas)
        particles.weigh(np.exp(-np.square(particles.positions - seen).sum(1) / 2 / sensor_sigma**2))
        particles.resample_below(0.5)

        assert particles.mean() == pytest.approx(mean, abs=0.2)
        assert particles.spread(mean[:2]) == pytest.approx(covariance[:2, :2], abs=0.35)


def two_modes():
    particles = ParticleFilter(10, np.zeros(4), np.random.default_rng(0))
    particles.positions[4:] = 100
    return particles, np.array([7] * 4 + [3] * 6)


def test_resamples_only_when_the_effective_size_falls():
    particles, modes = two_modes()
    particles.weigh(np.where(modes == 7, 2.0, 1.0))
    particles.resample_below(0.5)
    assert particles.effective_size == pytest.approx(14**2 / 22)

    particles.weigh(np.where(modes == 7, 1.0, 0.0))
    particles.resample_below(0.5)
    assert particles.effective_size == pytest.approx(10)
    assert not particles.positions.any()


def test_evidence_against_every_particle_changes_nothing():
    particles, _ = two_modes()
    particles.weigh(np.zeros(10))
    assert particles.effective_size == pytest.approx(10)


def test_a_peak_is_placed_between_cells():
    ys, xs = np.mgrid[:40, :40] * 2.0 + 100
    values = np.exp(-((xs - 120.6) ** 2 + (ys - 130) ** 2) / 90)
    values += 0.5 * np.exp(-((xs - 160) ** 2 + (ys - 150.8) ** 2) / 90)
    response = Response(values.astype(np.float32), Box(100, 100, 80, 80))

    assert response.best_position() == pytest.approx([120.6, 130], abs=0.1)
