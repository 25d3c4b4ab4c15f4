"""Writes trained networks as the ONNX files that `fusion` runs."""

import argparse
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from deeptrack_ros.trackers.fusion.windows import PORTRAIT_SIZE, STRIDE
from training.identity import Identity
from training.locator import KEYS, TEMPLATE_CELLS, WIDTH, Locator, boxes_of

# Logits past this size say no more, and come only from inputs unlike any in training.
LARGEST_LOGIT = 8


class _Encoder(nn.Module):
    def __init__(self, locator: Locator) -> None:
        super().__init__()
        self.encoder = locator.encoder

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.encoder(image[None])


class _Head(nn.Module):
    """Gives the fields of `networks.Response`, so that little is left for NumPy to do."""

    def __init__(self, locator: Locator) -> None:
        super().__init__()
        self.matcher, self.head = locator.matcher, locator.head

    def forward(
        self, features: Tensor, keys: Tensor, templates: Tensor, planes: Tensor
    ) -> tuple[Tensor, ...]:
        outputs = self.head(features, self.matcher(keys, templates[None], planes[None]))
        outputs = outputs.clamp(-LARGEST_LOGIT, LARGEST_LOGIT)
        responses = outputs[:, :2].sigmoid()
        peaks = responses * (responses >= functional.max_pool2d(responses, 3, 1, 1))
        # Neighbouring cells vote on each box.
        votes = responses.sum(1, keepdim=True).square()
        sums = functional.avg_pool2d(torch.cat([boxes_of(outputs) * votes, votes], 1), 3, 1, 1)
        centres, sizes = (sums[:, :4] / sums[:, 4:] / (STRIDE * outputs.shape[2])).split(2, 1)
        cells = torch.cat(
            [centres - sizes / 2, sizes, outputs[:, :2], outputs[:, 6:8].sigmoid()], 1
        )
        mask = functional.pixel_shuffle(outputs[:, 8:], 2).sigmoid()
        return peaks[0].flatten(1), cells[0].flatten(1).T, responses[0, 0], mask[0, 0]


class _Identity(nn.Module):
    def __init__(self, identity: Identity) -> None:
        super().__init__()
        self.identity = identity

    def forward(self, portraits: Tensor) -> Tensor:
        features, colours, _ = self.identity(portraits)
        padding = colours[:, features.shape[1] :] * 0
        return torch.stack([torch.cat([features, padding], 1), colours], 1)


def export(locator: Locator, identity: Identity, folder: Path) -> None:
    cells, square = TEMPLATE_CELLS, {2: "cells", 3: "cells"}
    graphs = {
        "encoder": (
            _Encoder(locator),
            {"image": torch.zeros(128, 128, 3, dtype=torch.uint8)},
            {"image": {0: "side", 1: "side"}},
            ["features", "keys"],
        ),
        "head": (
            _Head(locator),
            {
                "features": torch.zeros(1, WIDTH, 16, 16),
                "keys": torch.zeros(1, KEYS, 16, 16),
                "templates": torch.zeros(2, KEYS, cells, cells),
                "planes": torch.zeros(2, 2, cells, cells),
            },
            {"features": square, "keys": square},
            ["peaks", "boxes", "target", "mask"],
        ),
        "identity": (
            _Identity(identity),
            {"portraits": torch.zeros(2, *PORTRAIT_SIZE[::-1], 3, dtype=torch.uint8)},
            {"portraits": {0: "count"}},
            ["descriptors"],
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, (network, inputs, free_axes, outputs) in graphs.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The exporter's remarks are on its own future.
            torch.onnx.export(
                network.eval(),
                tuple(inputs.values()),
                folder / f"{name}.onnx",
                input_names=list(inputs),
                output_names=outputs,
                dynamic_axes=free_axes,
                opset_version=17,
                dynamo=False,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("locator", "identity", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    locator, identity = Locator(), Identity()
    locator.load_state_dict(torch.load(arguments.locator, "cpu"))
    identity.load_state_dict(torch.load(arguments.identity, "cpu"))
    export(locator, identity, arguments.folder)


if __name__ == "__main__":
    main()
