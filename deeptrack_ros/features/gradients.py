"""Histograms of oriented gradients, for a batch of grey images."""

import math

import torch
from torch import Tensor
from torch.nn import functional

CELL = 4
DIRECTIONS = 18
# Caps one strong edge's say in a cell, as in Dalal and Triggs.
CLIP = 0.4
# Gradient energy below which a cell counts as flat, so that noise is not amplified.
NOISE_ENERGY = 400.0


class GradientHistograms:
    """Turns N x H x W images into N x 27 x H/4 x W/4: signed, then unsigned, directions."""

    def __init__(self, height: int, width: int, device: torch.device) -> None:
        self._cells = height // CELL, width // CELL
        rows = torch.arange(height, device=device) // CELL
        columns = torch.arange(width, device=device) // CELL
        self._cell_of_pixel = (rows[:, None] * self._cells[1] + columns).flatten()

    def __call__(self, images: Tensor) -> Tensor:
        padded = functional.pad(images, (1, 1, 1, 1), mode="replicate")
        across = (padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]).flatten(1)
        down = (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]).flatten(1)
        strength = torch.hypot(across, down)
        direction = torch.atan2(down, across).mul_(DIRECTIONS / (2 * math.pi)).add_(DIRECTIONS / 2)
        lower = direction.floor()
        upper_share = direction.sub_(lower).mul_(strength)

        # Each gradient is shared between two directions; the two past the end wrap round.
        cells = math.prod(self._cells)
        slots = lower.long().mul_(cells).add_(self._cell_of_pixel)
        votes = images.new_zeros(len(images), (DIRECTIONS + 2) * cells)
        votes.scatter_add_(1, slots, strength - upper_share)
        votes[:, cells:].scatter_add_(1, slots, upper_share)
        votes = votes.view(len(images), -1, *self._cells)
        votes[:, :2] += votes[:, DIRECTIONS:]

        signed = votes[:, :DIRECTIONS]
        unsigned = signed[:, : DIRECTIONS // 2] + signed[:, DIRECTIONS // 2 :]
        energy = functional.avg_pool2d(unsigned.square().sum(1, keepdim=True), 3, 1, 1)
        scale = torch.rsqrt(4 * energy + NOISE_ENERGY)
        return torch.cat([signed, unsigned], 1).mul_(scale).clamp_(max=CLIP)
