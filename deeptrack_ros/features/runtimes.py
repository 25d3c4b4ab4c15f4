"""Runs a network through ONNX Runtime, from an export that is made once and cached."""

import hashlib
import logging
import os
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import Protocol

import onnxruntime
import torch
from torch import Tensor

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.files import cache_folders, digest_of
from deeptrack_ros.inference.sessions import CPU, open_session
from deeptrack_ros.types import Array

logger = logging.getLogger(__name__)


class Runtime(Protocol):
    device: torch.device

    def __call__(self, images: Array) -> list[Tensor]:
        """The graph's outputs, on `device`."""


class OnnxRuntime:
    device = torch.device("cpu")

    def __init__(self, graph: Graph, threads: int, providers: Sequence[str] = CPU) -> None:
        self._session = open_session(exported(graph), threads, providers)

    def __call__(self, images: Array) -> list[Tensor]:
        return [torch.from_numpy(output) for output in self._session.run(None, {"images": images})]


def exported(graph: Graph) -> Path:
    """A sound export. Its name holds a digest of all that went into it, then one of its bytes."""
    recipe = f"{digest_of(graph.sources)} {torch.__version__} {onnxruntime.__version__}"
    stem = f"{graph.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    for folder in cache_folders(cache / "deeptrack_ros"):
        for name in sorted(glob(f"{stem}-*.onnx", root_dir=folder)):
            if name == f"{stem}-{digest_of([folder / name])}.onnx":
                return folder / name
    logger.info("exporting %s to %s, once", graph.name, folder)
    from deeptrack_ros.features.export import export_onnx

    return export_onnx(graph, folder, stem)
