"""Exports a network to ONNX. Slow to import and to run, so its result is cached."""

import warnings
from pathlib import Path

import onnx
import torch

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.files import written_whole


def export_onnx(graph: Graph, destination: Path) -> None:
    network = graph.build()
    free_axes = {"images": {0: "batch", 1: "height", 2: "width"}}
    with written_whole(destination) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter's remarks are for model authors.
        exported = str(scratch.with_suffix(".parts"))
        torch.onnx.export(
            network,
            graph.example,
            exported,
            input_names=["images"],
            dynamic_axes=free_axes if graph.any_size else None,
            verbose=False,
        )
        # Newer exporters put the weights in a second file; the cache needs one that moves whole.
        onnx.save(onnx.load(exported), str(scratch))
