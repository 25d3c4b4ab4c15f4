"""Runs a network: through ONNX Runtime on a CPU, and through torch on a GPU."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Protocol

import onnxruntime
import torch
from torch import Tensor

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.types import Array

logger = logging.getLogger(__name__)


class Runtime(Protocol):
    device: torch.device

    def __call__(self, images: Array, *others: Tensor) -> list[Tensor]:
        """The graph's outputs, on `device`."""


class OnnxRuntime:
    device = torch.device("cpu")

    def __init__(self, graph: Graph, threads: int) -> None:
        path = export_path(graph)
        try:
            self._session = _open_session(path, threads)
        except Exception:  # Missing or damaged. ONNX Runtime's errors share no narrower base.
            logger.info("exporting to %s, once", path)
            from deeptrack_ros.features.export import export_onnx

            export_onnx(graph, path)
            self._session = _open_session(path, threads)
        self._names = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, images: Array, *others: Tensor) -> list[Tensor]:
        inputs = zip(self._names, (images, *(other.numpy() for other in others)), strict=True)
        return [torch.from_numpy(output) for output in self._session.run(None, dict(inputs))]


class TorchRuntime:
    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.device = device
        self._network = graph.build().requires_grad_(False).to(device)

    def __call__(self, images: Array, *others: Tensor) -> list[Tensor]:
        inputs = torch.from_numpy(images), *others
        return list(self._network(*(tensor.to(self.device) for tensor in inputs)))


def export_path(graph: Graph) -> Path:
    """The cached export's path, which names everything that went into it."""
    digest = hashlib.sha256()
    for source in graph.sources:
        with source.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "deeptrack_ros" / f"{graph.name}-{digest.hexdigest()[:16]}.onnx"


def _open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning workers would burn a robot's cores between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
