"""Every tracker's settings. Quick to import, so that `--help` and the launch files can read it."""

from dataclasses import dataclass

from deeptrack_ros.features.catalogue import BACKBONES, DEFAULT_BACKBONE
from deeptrack_ros.settings import Settings, setting
from deeptrack_ros.trackers.fusion.tuning import PRESETS


@dataclass(frozen=True)
class TrackerSettings(Settings):
    """What all trackers take."""

    device: str = setting(
        "auto",
        "Where the networks run. auto takes a GPU that agrees with the CPU (fusion: and beats it).",
        choices=("auto", "cpu", "cuda"),
    )
    gpu_runtime: str = setting(
        "torch",
        "What runs the networks on a GPU. fusion takes the first two as onnx_cuda.",
        choices=("torch", "cuda_graphs", "onnx_cuda", "tensorrt"),
    )
    threads: int = setting(1, "CPU threads for ONNX Runtime, torch and OpenCV.", (1, 64))
    seed: int = setting(0, "The same seed gives the same track.", (0, 2**31 - 1))
    weights_dir: str = setting(
        "", "Folder of pretrained backbones, which fusion does not need. Empty: download and cache."
    )
    lost_after: float = setting(
        1.0, "Seconds out of sight until occluded becomes lost.", (0, 3600), live=True
    )
    give_up_after: float = setting(
        30.0, "Seconds out of sight until the target is dropped. 0: never.", (0, 86400), live=True
    )


def _backbone(default: str) -> str:
    return setting(default, "The pretrained CNN.", choices=BACKBONES)


def _particles(default: int) -> int:
    return setting(default, "Number of particles.", (1, 10000))


def _resample_below() -> float:
    return setting(0.5, "Resample at this effective sample size, as a share of all.", (0, 1))


@dataclass(frozen=True)
class FusionSettings(TrackerSettings):
    preset: str = setting("balanced", "Trades time against accuracy.", choices=PRESETS)
    particles: int = _particles(200)
    resample_below: float = _resample_below()
    fusion_weights: str = setting("", "A folder of retrained networks. Empty: those shipped.")


@dataclass(frozen=True)
class HcftSettings(TrackerSettings):
    backbone: str = _backbone("vgg16")
    layer_fusion: str = setting(
        "weighted_sum",
        "How the three layers' responses give one position.",
        choices=("weighted_sum", "coarse_to_fine"),
    )
    learning_rate: float = setting(0.01, "Each frame's share in the filters.", (0, 1))
    channels: int = setting(0, "Principal components kept of each layer. 0: all channels.", (0, 64))


@dataclass(frozen=True)
class DcpfSettings(HcftSettings):
    particles: int = _particles(20)
    resample_below: float = _resample_below()
    position_noise: float = setting(0.15, "Particles' scatter, in target sizes a frame.", (0, 2))
    velocity_noise: float = setting(0.02, "Their change of speed, in the same unit.", (0, 2))
    cnn_pass: str = setting(
        "shared",
        "One CNN pass that all particles' windows are cut from, or the paper's pass for each.",
        choices=("shared", "per_particle"),
    )


@dataclass(frozen=True)
class TwoStreamSettings(TrackerSettings):
    backbone: str = _backbone(DEFAULT_BACKBONE)
    head: str = setting(
        "svm", "Each stream's classifier: an SVM, or fully connected layers.", choices=("svm", "fc")
    )
    candidates: int = setting(256, "Gaussian candidates a frame.", (1, 10000))
    motion_weight: float = setting(0.2, "The motion stream's share in late fusion. 0: off.", (0, 1))
    update_models: bool = setting(True, "Retrain the classifiers while tracking.")
    scales: int = setting(20, "Sizes tried at the chosen location. 1: a fixed size.", (1, 100))
