"""The identity network: describes the object in a box, so that two views can be compared."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.locator import block
from training.portraits import VIEWS

STRIPES, BINS, DIMENSIONS = 4, 48, 96
TEMPERATURE = 0.08


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().sum(-1, keepdim=True) + 1e-6)


class Identity(nn.Module):
    """From N x H x W x 3 BGR bytes to two unit descriptors, and the logits of the object's mask.

    One descriptor is of learned features, and the other a histogram of learned colour bins. Both
    are pooled over horizontal stripes of the mask, which keeps the background out.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first = block(3, 32, stride=2)
        self.middle = nn.Sequential(block(32, 48, stride=2), block(48, 64))
        self.context = nn.Sequential(block(64, 64, stride=2), block(64, 64))
        self.last = block(64, 64)
        self.mask = nn.Conv2d(64, 4, 1)
        self.bins = nn.Sequential(nn.Conv2d(3, 16, 1), nn.ReLU(), nn.Conv2d(16, BINS, 1))
        self.embed = nn.Sequential(nn.Linear(64 * STRIPES, DIMENSIONS), nn.BatchNorm1d(DIMENSIONS))
        # Colours differ far less in hue than in brightness, so hue starts with a greater say.
        first_bins = self.bins[0].weight.data
        first_bins += 8 * (first_bins - first_bins.mean(1, keepdim=True))

    def forward(self, portraits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels = (portraits.permute(0, 3, 1, 2).float() - 116) / 58
        maps = self.middle(self.first(pixels))
        maps = self.last(maps + functional.interpolate(self.context(maps), scale_factor=2.0))
        logits = functional.pixel_shuffle(self.mask(maps), 2)
        mask = logits.sigmoid()
        features = _by_stripe(maps, functional.avg_pool2d(mask, 2))
        bins = (self.bins(functional.avg_pool2d(pixels, 2)) * 4).permute(0, 2, 3, 1).softmax(3)
        colours = (_by_stripe(bins.permute(0, 3, 1, 2), mask).float() + 1e-5).sqrt()
        return _unit(self.embed(features).float()), _unit(colours), logits[:, 0].float()


def _by_stripe(maps: Tensor, mask: Tensor) -> Tensor:
    cells = int(maps.shape[2] * maps.shape[3]) // STRIPES
    weights = mask.reshape(-1, STRIPES, 1, cells)
    values = maps.permute(0, 2, 3, 1).reshape(-1, STRIPES, cells, int(maps.shape[1]))
    return ((weights @ values) / (weights.sum(3, keepdim=True) + 0.02 * cells)).flatten(1)


def identity_losses(network: Identity, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    features, colours, mask = network(batch["portraits"])
    individuals = torch.arange(len(mask), device=mask.device) // VIEWS
    itself = torch.eye(len(mask), dtype=torch.bool, device=mask.device)
    same = (individuals[:, None] == individuals) & ~itself

    def contrast(descriptors: Tensor, temperature: float) -> Tensor:
        with torch.autocast(mask.device.type, enabled=False):
            likeness = (descriptors @ descriptors.T / temperature).masked_fill(itself, -1e4)
        return -likeness.log_softmax(1)[same].mean()

    return {
        "features": contrast(features, TEMPERATURE),
        "colours": 0.5 * contrast(colours, TEMPERATURE / 3),
        "mask": 2 * functional.binary_cross_entropy_with_logits(mask, batch["masks"]),
    }
