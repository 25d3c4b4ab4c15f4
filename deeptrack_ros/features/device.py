"""Chooses where a tracker's networks run, and says why."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.features.runtimes import OnnxRuntime, Runtime, TorchRuntime

# Leaves room for the reduced precision (TF32) that recent GPUs use for convolutions.
LARGEST_DISAGREEMENT = 0.02

logger = logging.getLogger(__name__)


def open_runtimes(graphs: Sequence[Graph], device: str, threads: int) -> list[Runtime]:
    """Load the graphs, all on one device. torch and OpenCV count threads for the whole process."""
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    on_cpu: list[Runtime] = [OnnxRuntime(graph, threads) for graph in graphs]
    if device == "cpu":
        logger.info("running on the CPU")
        return on_cpu
    try:
        gpu = _find_gpu()
        on_gpu = [checked_runtime(g, gpu, cpu) for g, cpu in zip(graphs, on_cpu, strict=True)]
    except ModelError as reason:
        if device == "cuda":
            raise ModelError(f"device is cuda, but {reason}; use device cpu or auto") from reason
        logger.info("running on the CPU, because %s", reason)
        return on_cpu
    logger.info("running on %s", torch.cuda.get_device_name(gpu))
    return on_gpu


def checked_runtime(graph: Graph, device: torch.device, reference: Runtime) -> Runtime:
    """The graph in torch on `device`, once a warm-up pass there agrees with `reference`."""
    images, *others = graph.example
    try:
        runtime = TorchRuntime(graph, device)
        outputs = [output.cpu() for output in runtime(images.numpy(), *others)]
    except RuntimeError as failure:
        raise ModelError(f"the warm-up pass failed on the GPU ({failure})") from failure
    pairs = zip(outputs, reference(images.numpy(), *others), strict=True)
    error = np.max([float((got - want).norm() / want.norm()) for got, want in pairs])
    if not error <= LARGEST_DISAGREEMENT:  # Written so that NaN fails too.
        raise ModelError(f"the GPU's warm-up pass differs from the CPU's by {error:.1%}")
    return runtime


def _find_gpu() -> torch.device:
    if not torch.backends.cuda.is_built():
        raise ModelError("this torch was built without CUDA")
    if not torch.cuda.is_available():
        raise ModelError("torch finds no CUDA device")
    return torch.device("cuda")
