"""Shrinks a feature map to the few channels that vary most around one target."""

import torch
from torch import Tensor


class Projection:
    """Principal components of one C x H x W map, with each cell counted by its weight."""

    def __init__(self, maps: Tensor, weights: Tensor, channels: int) -> None:
        cells = maps.flatten(1)
        weights = weights.flatten() / weights.sum()
        centred = (cells - (cells @ weights)[:, None]) * weights.sqrt()
        # Decompose whichever of the two Gram matrices is the smaller.
        if centred.shape[0] <= centred.shape[1]:
            basis = torch.linalg.eigh(centred @ centred.T).eigenvectors[:, -channels:]
        else:
            basis = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -channels:]
        self._basis = torch.nn.functional.normalize(basis, dim=0).T.contiguous()

    def __call__(self, maps: Tensor) -> Tensor:
        return (self._basis @ maps.flatten(-2)).unflatten(-1, maps.shape[-2:])
