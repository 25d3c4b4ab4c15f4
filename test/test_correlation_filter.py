import numpy as np
import pytest
import torch

from deeptrack_ros.parts.correlation_filter import CorrelationFilter, gaussian_label

LABEL = gaussian_label(24, 32, 1.5, torch.device("cpu"))
SUPPORT = torch.zeros(24, 32)
SUPPORT[8:17, 11:22] = 1


def noise(seed):
    return torch.randn(8, 24, 32, generator=torch.Generator().manual_seed(seed))


def respond(correlation, maps):
    return torch.fft.irfft2(correlation.respond(torch.fft.rfft2(maps))).numpy()


@pytest.mark.parametrize("support", [None, SUPPORT])
def test_the_peak_moves_with_the_sample(support):
    correlation = CorrelationFilter(torch.fft.rfft2(noise(0)), LABEL, 1e-4, support)
    response = respond(correlation, noise(0).roll((3, -5), (1, 2)))
    assert np.unravel_index(response.argmax(), response.shape) == (12 + 3, 16 - 5)


def test_a_confined_filter_is_blind_to_the_background():
    correlation = CorrelationFilter(torch.fft.rfft2(noise(0)), LABEL, 1e-4, SUPPORT)
    elsewhere = torch.where(SUPPORT > 0, noise(0), noise(1))
    at_home = respond(correlation, noise(0))[12, 16]
    assert at_home > 0.1
    assert respond(correlation, elsewhere)[12, 16] == pytest.approx(at_home, abs=1e-4)


def test_learning_moves_the_filter_to_the_new_look():
    correlation = CorrelationFilter(torch.fft.rfft2(noise(0)), LABEL, 1e-4)
    assert respond(correlation, noise(1)).max() < 0.2
    correlation.learn(torch.fft.rfft2(noise(1)), 0.9)
    correlation.solve()
    assert respond(correlation, noise(1))[12, 16] == pytest.approx(0.9, abs=0.05)
