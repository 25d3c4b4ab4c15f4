"""Loads `fusion`'s networks on the device that suits them."""

import timeit
from pathlib import Path

import cv2
import numpy as np

from deeptrack_ros.errors import ModelError
from deeptrack_ros.inference.device import choose_device, require_agreement
from deeptrack_ros.inference.sessions import GPU_PROVIDERS, require_provider
from deeptrack_ros.trackers.fusion.memory import TemplateMemory
from deeptrack_ros.trackers.fusion.networks import Networks
from deeptrack_ros.trackers.fusion.windows import Frame
from deeptrack_ros.trackers.settings import FusionSettings
from deeptrack_ros.types import Array, Box


def weights_folder(settings: FusionSettings) -> Path:
    return Path(settings.fusion_weights or Path(__file__).with_name("weights")).expanduser()


def load_networks(settings: FusionSettings, search_side: int) -> tuple[Networks, str]:
    """With the device's name. OpenCV counts threads for the whole process."""
    cv2.setNumThreads(settings.threads)
    recipe = weights_folder(settings), search_side, settings.threads
    on_cpu = Networks(*recipe)

    def open_gpu() -> tuple[Networks, str]:
        providers = GPU_PROVIDERS.get(settings.gpu_runtime, GPU_PROVIDERS["onnx_cuda"])
        require_provider(providers)
        on_gpu = Networks(*recipe, providers)
        require_agreement(_keyframe(on_gpu), _keyframe(on_cpu))
        if settings.device == "auto" and _seconds(on_gpu) > _seconds(on_cpu):
            raise ModelError("the GPU is slower on networks this small")
        return on_gpu, providers[0]

    return choose_device(settings.device, on_cpu, open_gpu)


def _keyframe(networks: Networks) -> list[Array]:
    """Runs every network, as a keyframe does."""
    frame = Frame(np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8))
    box = Box(60, 40, 40, 40)
    response = networks.locate(frame, box, TemplateMemory(networks, frame, box).templates)
    return [response.cells, response.mask, networks.describe(frame, np.array([box]))]


def _seconds(networks: Networks) -> float:
    return min(timeit.repeat(lambda: _keyframe(networks), number=1, repeat=5))
