"""Exports a network to ONNX. Slow to import and to run, so its result is cached."""

import warnings
from pathlib import Path

import onnx
import torch

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.files import digest_of, scratch_folder


def export_onnx(graph: Graph, folder: Path, stem: str) -> Path:
    """The file appears whole or not at all, so processes that export at once do no harm."""
    network = graph.build()
    free_axes = {"images": {0: "batch", 1: "height", 2: "width"}}
    with scratch_folder(folder) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter's remarks are for model authors.
        parts, whole = scratch / "parts.onnx", scratch / "whole.onnx"
        torch.onnx.export(
            network,
            (graph.example,),
            str(parts),
            input_names=["images"],
            dynamic_axes=free_axes,
            verbose=False,
        )
        # Newer exporters put the weights in a second file; the cache needs one that moves whole.
        onnx.save(onnx.load(str(parts)), str(whole))
        return whole.replace(folder / f"{stem}-{digest_of([whole])}.onnx")
