"""Loads a paper's backbone on a CPU or a GPU."""

from collections.abc import Callable
from functools import partial

import cv2
import torch

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.graph import Graph
from deeptrack_ros.features.runtimes import OnnxRuntime, Runtime
from deeptrack_ros.inference.device import choose_device, require_agreement
from deeptrack_ros.inference.sessions import GPU_PROVIDERS, require_provider


def open_runtime(graph: Graph, device: str, threads: int, gpu_runtime: str) -> tuple[Runtime, str]:
    """With the device's name. torch and OpenCV count threads for the whole process."""
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    on_cpu: Runtime = OnnxRuntime(graph, threads)

    def open_gpu() -> tuple[Runtime, str]:
        load, name = _find_gpu(gpu_runtime, threads)
        return checked_runtime(graph, load, on_cpu), name

    return choose_device(device, on_cpu, open_gpu)


def checked_runtime(graph: Graph, load: Callable[[Graph], Runtime], reference: Runtime) -> Runtime:
    """The loaded graph, once a warm-up pass through it agrees with `reference`."""
    runtime, images = load(graph), graph.example.numpy()
    require_agreement(*([maps.cpu().numpy() for maps in r(images)] for r in (runtime, reference)))
    return runtime


def _find_gpu(gpu_runtime: str, threads: int) -> tuple[Callable[[Graph], Runtime], str]:
    if providers := GPU_PROVIDERS.get(gpu_runtime):
        require_provider(providers)
        return partial(OnnxRuntime, threads=threads, providers=providers), providers[0]
    if not torch.backends.cuda.is_built():
        raise ModelError("this torch was built without CUDA")
    if not torch.cuda.is_available():
        raise ModelError("torch finds no CUDA device")
    from deeptrack_ros.features.gpu import CapturedRuntime, TorchRuntime

    kind = CapturedRuntime if gpu_runtime == "cuda_graphs" else TorchRuntime
    return partial(kind, device=torch.device("cuda")), torch.cuda.get_device_name()
