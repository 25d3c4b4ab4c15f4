"""Builds a backbone in torch, cut off after its last tap. Slow to import."""

from pathlib import Path

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.catalogue import Backbone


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
        rgb = images.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
        return list(self.body((rgb - self.mean) * self.scale).values())


def load_network(backbone: Backbone, weights: Path) -> TappedNetwork:
    model = timm.create_model(backbone.model, pretrained=False)
    try:
        model.load_state_dict(load_file(weights))
    except (SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"{weights} is damaged, or does not hold the weights of {backbone.model}. "
            "Delete it and run `deeptrack fetch-weights`."
        ) from error
    return TappedNetwork(model.eval(), backbone.taps).eval()
