"""A linear multi-channel correlation filter, learned and applied in the Fourier domain."""

import numpy as np
import torch
from torch import Tensor

from deeptrack_ros.types import Array

ADMM_STEPS = 2
# The pull towards the confined filter, as a share of the samples' mean energy.
ADMM_PENALTY = 0.05
ADMM_GROWTH = 4.0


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

    Samples are the `rfft2` of C x H x W maps with the target at their centre. With a `support`,
    an H x W mask around that centre, the filter is confined to it: the rest of each sample then
    serves as real background to be rejected, and the search window can be wide.
    """

    def __init__(
        self, sample: Tensor, label: Tensor, regulariser: float, support: Tensor | None = None
    ) -> None:
        self._shape = label.shape
        self._label = torch.fft.rfft2(label).conj().resolve_conj()
        self._regulariser = regulariser
        self._support = None if support is None else torch.fft.ifftshift(support)
        self._mean = sample.clone(memory_format=torch.contiguous_format)
        self._energy = energy_of(sample)
        self._filter = torch.zeros_like(sample)
        self.solve()

    def respond(self, samples: Tensor) -> Tensor:
        """The spectrum of the response to each sample."""
        return (samples * self._conjugate).sum(-3)

    def learn(self, sample: Tensor, rate: float) -> None:
        """Blend a sample into the running means. It takes effect at the next `solve`."""
        torch.view_as_real(self._mean).lerp_(torch.view_as_real(sample), rate)
        self._energy.lerp_(energy_of(sample), rate)

    def solve(self) -> None:
        if self._support is None:
            self._filter = self._mean * (self._label / (self._energy + self._regulariser))
        else:
            self._solve_confined(self._support)
        self._conjugate = self._filter.conj().resolve_conj()

    def _solve_confined(self, support: Tensor) -> None:
        """ADMM from the last solution, alternating between fitting the label and the support."""
        mean, mean_conjugate = self._mean, self._mean.conj().resolve_conj()
        mean_energy = energy_of(mean)
        # What varied from sample to sample cannot be relied on, and is penalised like noise.
        variance = (self._energy - mean_energy).clamp(min=0) / len(mean)
        penalty = ADMM_PENALTY * self._energy.mean() + self._regulariser
        multiplier = torch.zeros_like(mean)
        for _ in range(ADMM_STEPS):
            ridge = variance + penalty
            prior = (self._filter - multiplier) * (penalty / ridge)
            # The Sherman-Morrison identity solves each frequency's rank-one system.
            residual = self._label - (mean_conjugate * prior).sum(0)
            wanted = prior + mean * (residual / (ridge + mean_energy)) + multiplier
            self._filter = torch.fft.rfft2(torch.fft.irfft2(wanted, self._shape) * support)
            multiplier = (wanted - self._filter) / ADMM_GROWTH
            penalty = penalty * ADMM_GROWTH
