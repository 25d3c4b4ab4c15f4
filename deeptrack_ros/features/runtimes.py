"""Runs a backbone: through ONNX Runtime on a CPU, and through torch on a GPU."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Protocol

import onnxruntime
import torch
from torch import Tensor

from deeptrack_ros.features.catalogue import Backbone
from deeptrack_ros.types import Array

# Raise this when the exported graph changes, so that cached exports are made again.
EXPORT_VERSION = 1

logger = logging.getLogger(__name__)


class Runtime(Protocol):
    device: torch.device

    def __call__(self, images: Array) -> list[Tensor]:
        """From N x H x W x 3 BGR bytes to an N x C x h x w map for each tap, finest first."""


class OnnxRuntime:
    device = torch.device("cpu")

    def __init__(self, backbone: Backbone, weights: Path, threads: int) -> None:
        path = export_path(backbone, weights)
        try:
            self._session = _open_session(path, threads)
        except Exception:  # Missing or damaged. ONNX Runtime's errors share no narrower base.
            logger.info("exporting %s to %s, once", backbone.model, path)
            from deeptrack_ros.features.export import export_onnx

            export_onnx(backbone, weights, path)
            self._session = _open_session(path, threads)

    def __call__(self, images: Array) -> list[Tensor]:
        return [torch.from_numpy(maps) for maps in self._session.run(None, {"images": images})]


class TorchRuntime:
    def __init__(self, backbone: Backbone, weights: Path, device: str) -> None:
        from deeptrack_ros.features.network import load_network

        self.device = torch.device(device)
        self._network = load_network(backbone, weights).requires_grad_(False).to(self.device)

    def __call__(self, images: Array) -> list[Tensor]:
        return self._network(torch.from_numpy(images).to(self.device))


def export_path(backbone: Backbone, weights: Path) -> Path:
    """The cached export's path, which names everything that went into it."""
    digest = hashlib.sha256(repr((EXPORT_VERSION, backbone.taps)).encode())
    with weights.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "deeptrack_ros" / f"{backbone.model}-{digest.hexdigest()[:16]}.onnx"


def _open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning workers would burn a robot's cores between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
