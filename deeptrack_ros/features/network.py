"""Builds a backbone in torch, cut off after its last tap. Slow to import."""

from pathlib import Path

import timm
import torch
import torchvision
from torch import Tensor, nn

from deeptrack_ros.features.catalogue import Backbone
from deeptrack_ros.features.weights import load_weights


class TappedNetwork(nn.Module):
    """Takes N x H x W x 3 BGR bytes, and returns the N x C x h x w map at each tap."""

    mean: Tensor
    scale: Tensor

    def __init__(self, model: nn.Module, taps: tuple[str, ...]) -> None:
        super().__init__()
        self.body = timm.models.create_feature_extractor(model, list(taps))
        mean, deviation = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(deviation).view(3, 1, 1)))

    def forward(self, images: Tensor) -> list[Tensor]:
        rgb = images.permute(0, 3, 1, 2).flip(1).to(self.mean.dtype)
        return [maps.float() for maps in self.body((rgb - self.mean) * self.scale).values()]


def architecture(backbone: Backbone) -> nn.Module:
    build = torchvision.models.get_model if backbone.url else timm.create_model
    return build(backbone.model)


def load_network(backbone: Backbone, weights: Path) -> TappedNetwork:
    model = architecture(backbone)
    load_weights(model, weights)
    return TappedNetwork(model.eval(), backbone.taps).eval()
