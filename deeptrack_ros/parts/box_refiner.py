"""Runs the box network for one target, and keeps the views of it that the network compares with."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.graph import Graph, noise_images
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.features.weights import load_weights
from deeptrack_ros.parts import box_network
from deeptrack_ros.parts.box_network import CONTEXT, SIDE, BoxNetwork
from deeptrack_ros.types import Array, Box

WEIGHTS = Path(__file__).with_name("box_network.safetensors")


class Opinion(NamedTuple):
    box: Box
    presence: float
    """The log-odds that the rough box was on the target."""
    fit: float
    """The IoU that the network expects of its box, as log-odds."""
    keys: Tensor
    fine_keys: Tensor


class BoxRefiner:
    """The first view is never forgotten; the second is replaced as the target's look changes."""

    def __init__(self, runtime: Runtime, frame: Array, box: Box) -> None:
        self._runtime = runtime
        self._memories = 2 * box_network.blank_keys()
        self.first = self.examine(frame, box)
        self.remember(self.first, clearly=True)

    def examine(self, frame: Array, rough: Box, first_view_only: bool = False) -> Opinion:
        image = crop(frame, Box.around(rough.centre, rough.size * CONTEXT), SIDE, SIDE)
        memories = 2 * self._memories[:2] if first_view_only else self._memories
        answer, keys, fine_keys = self._runtime(image[None], *memories)
        left, top, right, bottom, presence, fit = answer[0].cpu().tolist()
        shift = np.array([left + right, top + bottom]) / 2
        stretch = np.array([right - left, bottom - top]).clip(1 / CONTEXT, CONTEXT)
        box = Box.around(rough.centre + shift * rough.size, rough.size * stretch)
        return Opinion(box, presence, fit, keys, fine_keys)

    def remember(self, opinion: Opinion, clearly: bool) -> None:
        if clearly:
            self._clear = opinion
        self._memories = [self.first.keys, self.first.fine_keys, opinion.keys, opinion.fine_keys]

    def recall_clear_view(self) -> None:
        """The last view of a target that then vanished shows mostly what hid it."""
        self.remember(self._clear, clearly=True)


def refiner_graph(backbone: Graph, weights: Path) -> Graph:
    """The backbone and the box network as one graph, so that a frame needs one call."""
    if not weights.is_file():
        raise ModelError(f"the box network's weights, {weights}, do not exist")

    def build() -> nn.Module:
        network = BoxNetwork()
        load_weights(network, weights)
        return _Examination(backbone.build(), network).eval()

    sources = *backbone.sources, weights, Path(box_network.__file__), Path(__file__)
    example = noise_images(1, SIDE, SIDE), *box_network.blank_keys(), *box_network.blank_keys()
    return Graph("box_network", sources, build, example, any_size=False)


class _Examination(nn.Module):
    def __init__(self, backbone: nn.Module, network: BoxNetwork) -> None:
        super().__init__()
        self.backbone, self.network = backbone, network

    def forward(
        self, images: Tensor, first: Tensor, first_fine: Tensor, recent: Tensor, recent_fine: Tensor
    ) -> tuple[Tensor, ...]:
        view = self.network.describe(images, self.backbone(images))
        answer = self.network(view, [[first, first_fine], [recent, recent_fine]])
        return torch.cat(answer, 1), *view[:2]
