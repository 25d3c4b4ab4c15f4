"""Exports a backbone to ONNX. Slow to import and to run, so its result is cached."""

import warnings
from pathlib import Path

import onnx
import torch

from deeptrack_ros.features.catalogue import STRIDES, Backbone
from deeptrack_ros.features.network import load_network
from deeptrack_ros.files import written_whole


def export_onnx(backbone: Backbone, weights: Path, destination: Path) -> None:
    network = load_network(backbone, weights)
    example = torch.zeros(2, 128, 160, 3, dtype=torch.uint8)
    with written_whole(destination) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter's remarks are for model authors.
        exported = str(scratch.with_suffix(".parts"))
        torch.onnx.export(
            network,
            (example,),
            exported,
            input_names=["images"],
            output_names=[f"stride{stride}" for stride in STRIDES],
            dynamic_axes={"images": {0: "batch", 1: "height", 2: "width"}},
            verbose=False,
        )
        # Newer exporters put the weights in a second file; the cache needs one that moves whole.
        onnx.save(onnx.load(exported), str(scratch))
