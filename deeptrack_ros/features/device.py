"""Chooses where the backbone runs, and says why."""

import logging
from pathlib import Path

import cv2
import numpy as np
import torch

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.catalogue import BACKBONES, Backbone
from deeptrack_ros.features.runtimes import OnnxRuntime, Runtime, TorchRuntime
from deeptrack_ros.features.weights import find_weights

# Leaves room for the reduced precision (TF32) that recent GPUs use for convolutions.
LARGEST_DISAGREEMENT = 0.02

logger = logging.getLogger(__name__)


def open_runtime(backbone_name: str, device: str, threads: int, weights_dir: str) -> Runtime:
    """Load a backbone. torch and OpenCV count threads for the whole process."""
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    backbone = BACKBONES[backbone_name]
    weights = find_weights(backbone, weights_dir)
    cpu = OnnxRuntime(backbone, weights, threads)
    if device == "cpu":
        logger.info("running on the CPU")
        return cpu
    try:
        gpu = _open_gpu(backbone, weights, cpu)
    except RuntimeError as reason:
        if device == "cuda":
            raise ModelError(f"device is cuda, but {reason}; use device cpu or auto") from reason
        logger.info("running on the CPU, because %s", reason)
        return cpu
    logger.info("running on %s", torch.cuda.get_device_name())
    return gpu


def disagreement(runtime: Runtime, reference: Runtime) -> float:
    """The largest relative error of any tap, on one warm-up image."""
    image = np.random.default_rng(0).integers(0, 256, (1, 192, 192, 3), np.uint8)
    pairs = zip(runtime(image), reference(image), strict=True)
    return float(np.max([float((got.cpu() - want).norm() / want.norm()) for got, want in pairs]))


def _open_gpu(backbone: Backbone, weights: Path, cpu: Runtime) -> Runtime:
    if not torch.backends.cuda.is_built():
        raise ModelError("this torch was built without CUDA")
    if not torch.cuda.is_available():
        raise ModelError("torch finds no CUDA device")
    try:
        gpu = TorchRuntime(backbone, weights, "cuda")
        error = disagreement(gpu, cpu)
    except RuntimeError as failure:
        raise ModelError(f"the warm-up pass failed on the GPU ({failure})") from failure
    if not error <= LARGEST_DISAGREEMENT:  # Written so that NaN fails too.
        raise ModelError(f"the GPU's warm-up pass differs from the CPU's by {error:.1%}")
    return gpu
