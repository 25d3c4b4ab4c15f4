"""Chooses where a tracker's networks run, and says why."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
import onnxruntime
import torch

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.features.runtimes import OnnxRuntime, Runtime

# Leaves room for half precision.
LARGEST_DISAGREEMENT = 0.02
PROVIDERS = {
    "onnx_cuda": ("CUDAExecutionProvider",),
    "tensorrt": ("TensorrtExecutionProvider", "CUDAExecutionProvider"),
}

logger = logging.getLogger(__name__)


def open_runtimes(
    graphs: Sequence[Graph], device: str, threads: int, gpu_runtime: str = "torch"
) -> tuple[list[Runtime], str]:
    """Load the graphs, all on one device, and name it.

    torch and OpenCV count threads for the whole process.
    """
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    on_cpu: list[Runtime] = [OnnxRuntime(graph, threads) for graph in graphs]
    if device == "cpu":
        logger.info("running on the CPU")
        return on_cpu, "cpu"
    try:
        load, name = _find_gpu(gpu_runtime, threads)
        on_gpu = [checked_runtime(g, load, cpu) for g, cpu in zip(graphs, on_cpu, strict=True)]
    except ModelError as reason:
        if device == "cuda":
            raise ModelError(f"device is cuda, but {reason}; use device cpu or auto") from reason
        logger.info("running on the CPU, because %s", reason)
        return on_cpu, "cpu"
    logger.info("running on %s", name)
    return on_gpu, name


def checked_runtime(graph: Graph, load: Callable[[Graph], Runtime], reference: Runtime) -> Runtime:
    """The loaded graph, once a warm-up pass through it agrees with `reference`."""
    images, *others = graph.example
    try:
        runtime = load(graph)
        outputs = [output.cpu() for output in runtime(images.numpy(), *others)]
    except Exception as failure:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"the warm-up pass failed on the GPU ({failure})") from failure
    pairs = zip(outputs, reference(images.numpy(), *others), strict=True)
    error = np.max([float((got - want).norm() / want.norm()) for got, want in pairs])
    if not error <= LARGEST_DISAGREEMENT:  # Written so that NaN fails too.
        raise ModelError(f"the GPU's warm-up pass differs from the CPU's by {error:.1%}")
    return runtime


def _find_gpu(gpu_runtime: str, threads: int) -> tuple[Callable[[Graph], Runtime], str]:
    if providers := PROVIDERS.get(gpu_runtime):
        if providers[0] not in onnxruntime.get_available_providers():
            raise ModelError(f"this ONNX Runtime was built without {providers[0]}")
        return partial(OnnxRuntime, threads=threads, providers=providers), providers[0]
    if not torch.backends.cuda.is_built():
        raise ModelError("this torch was built without CUDA")
    if not torch.cuda.is_available():
        raise ModelError("torch finds no CUDA device")
    from deeptrack_ros.features.gpu import CapturedRuntime, TorchRuntime  # These import timm.

    kind = CapturedRuntime if gpu_runtime == "cuda_graphs" else TorchRuntime
    return partial(kind, device=torch.device("cuda")), torch.cuda.get_device_name()
