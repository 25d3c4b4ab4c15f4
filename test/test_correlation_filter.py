import numpy as np
import pytest
import torch

from deeptrack_ros.filters.correlation_filter import CorrelationFilter, gaussian_label

LABEL = gaussian_label(24, 32, 1.5, torch.device("cpu"))


def noise(seed):
    return torch.randn(8, 24, 32, generator=torch.Generator().manual_seed(seed))


def respond(correlation, maps):
    return torch.fft.irfft2(correlation.respond(torch.fft.rfft2(maps))).numpy()


def test_the_peak_moves_with_the_sample():
    correlation = CorrelationFilter(torch.fft.rfft2(noise(0)), LABEL, 1e-4)
    response = respond(correlation, noise(0).roll((3, -5), (1, 2)))
    assert np.unravel_index(response.argmax(), response.shape) == (12 + 3, 16 - 5)


def test_learning_moves_the_filter_to_the_new_look():
    correlation = CorrelationFilter(torch.fft.rfft2(noise(0)), LABEL, 1e-4)
    assert respond(correlation, noise(1)).max() < 0.2
    correlation.learn(torch.fft.rfft2(noise(1)), 0.9)
    correlation.solve()
    assert respond(correlation, noise(1))[12, 16] == pytest.approx(0.9, abs=0.05)
