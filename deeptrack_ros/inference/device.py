"""Chooses where a tracker's networks run, and says why."""

import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from deeptrack_ros.errors import ModelError
from deeptrack_ros.types import Array

Model = TypeVar("Model")

# Leaves room for half precision.
LARGEST_DISAGREEMENT = 0.02

logger = logging.getLogger(__name__)


def choose_device(
    device: str, on_cpu: Model, open_gpu: Callable[[], tuple[Model, str]]
) -> tuple[Model, str]:
    """The model and its device's name. `open_gpu` loads and checks it, and may fail in any way."""
    if device == "cpu":
        logger.info("running on the CPU")
        return on_cpu, "cpu"
    try:
        on_gpu, name = open_gpu()
    except Exception as reason:  # The errors of ONNX Runtime and CUDA share no narrower base.
        if device == "cuda":
            raise ModelError(f"device is cuda, but {reason}; use device cpu or auto") from reason
        logger.info("running on the CPU, because %s", reason)
        return on_cpu, "cpu"
    logger.info("running on %s", name)
    return on_gpu, name


def require_agreement(on_gpu: Iterable[Array], on_cpu: Iterable[Array]) -> None:
    pairs = zip(on_gpu, on_cpu, strict=True)
    error = np.max([np.linalg.norm(got - want) / np.linalg.norm(want) for got, want in pairs])
    if not error <= LARGEST_DISAGREEMENT:  # Written so that NaN fails too.
        raise ModelError(f"the GPU's warm-up pass differs from the CPU's by {error:.1%}")
