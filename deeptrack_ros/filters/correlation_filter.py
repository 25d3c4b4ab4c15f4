"""A linear multi-channel correlation filter, learned and applied in the Fourier domain."""

import numpy as np
import torch
from torch import Tensor

from deeptrack_ros.types import Array


def gaussian_label(height: int, width: int, sigma: float | Array, device: torch.device) -> Tensor:
    """1 at cell (height // 2, width // 2). `sigma` is in cells: one value, or x and y."""
    across, down = np.broadcast_to(sigma, 2).tolist()
    rows = (torch.arange(height, device=device) - height // 2) / down
    columns = (torch.arange(width, device=device) - width // 2) / across
    return torch.exp(-0.5 * (rows[:, None] ** 2 + columns**2))


def hann_window(height: int, width: int, device: torch.device) -> Tensor:
    """Fades a map towards its edges, which the Fourier transform joins together."""
    rows, columns = (torch.hann_window(n + 2, False, device=device)[1:-1] for n in (height, width))
    return torch.outer(rows, columns)


def energy_of(spectra: Tensor) -> Tensor:
    """The squared magnitude at each frequency, summed over channels."""
    return (spectra * spectra.conj()).real.sum(-3)


class CorrelationFilter:
    """Ridge regression from every shift of a sample to `label`.

    Samples are the `rfft2` of C x H x W maps with the target at their centre.
    """

    def __init__(self, sample: Tensor, label: Tensor, regulariser: float) -> None:
        self._label = torch.fft.rfft2(label).conj().resolve_conj()
        self._regulariser = regulariser
        self._mean = sample.clone(memory_format=torch.contiguous_format)
        self._energy = energy_of(sample)
        self.solve()

    def respond(self, samples: Tensor) -> Tensor:
        """The spectrum of the response to each sample."""
        return (samples * self._conjugate).sum(-3)

    def learn(self, sample: Tensor, rate: float) -> None:
        """Blend a sample into the running means. It takes effect at the next `solve`."""
        torch.view_as_real(self._mean).lerp_(torch.view_as_real(sample), rate)
        self._energy.lerp_(energy_of(sample), rate)

    def solve(self) -> None:
        solution = self._mean * (self._label / (self._energy + self._regulariser))
        self._conjugate = solution.conj().resolve_conj()
