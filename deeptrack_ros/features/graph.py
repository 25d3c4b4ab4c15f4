"""A network that is yet to be built, so that a cached export can stand in for it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from deeptrack_ros.features.catalogue import BACKBONES
from deeptrack_ros.features.weights import find_weights


@dataclass(frozen=True)
class Graph:
    name: str
    sources: tuple[Path, ...]
    """The weights and the code that it is made from."""
    build: Callable[[], nn.Module]
    example: Tensor
    """An input: N x H x W x 3 BGR bytes. Any N, H and W will do."""


def backbone_graph(name: str, weights_dir: str = "") -> Graph:
    """From images to an N x C x h x w map for each tap, finest first."""
    backbone = BACKBONES[name]
    weights, here = find_weights(backbone, weights_dir), Path(__file__).parent

    def build() -> nn.Module:
        from deeptrack_ros.features.network import load_network

        return load_network(backbone, weights)

    sources = weights, here / "network.py", here / "catalogue.py"
    return Graph(backbone.model, sources, build, noise_images(2, 128, 160))


def noise_images(count: int, height: int, width: int) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(256, (count, height, width, 3), generator=generator, dtype=torch.uint8)
