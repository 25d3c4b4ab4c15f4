"""Weights, exports and devices."""

import os
import shutil
import socket
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from helpers import box, follow, frame, mean_iou

from deeptrack_ros import Box, ModelError, create_tracker
from deeptrack_ros.cli.main import main
from deeptrack_ros.features.catalogue import BACKBONES
from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.device import checked_runtime
from deeptrack_ros.features.gpu import TorchRuntime
from deeptrack_ros.features.graph import backbone_graph, noise_images
from deeptrack_ros.features.network import TappedNetwork, architecture
from deeptrack_ros.features.runtimes import OnnxRuntime, exported
from deeptrack_ros.features.weights import find_weights

CPU = torch.device("cpu")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
needs_no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("vgg19", [(256, 56, 56), (512, 28, 28), (512, 14, 14)]),
        ("vgg16", [(256, 56, 56), (512, 28, 28), (512, 14, 14)]),
        ("resnet18", [(64, 56, 56), (128, 28, 28), (256, 14, 14)]),
        ("mobilenetv3", [(72, 56, 56), (240, 28, 28), (672, 14, 14)]),
        ("alexnet", [(64, 55, 55), (192, 27, 27), (256, 13, 13)]),
    ],
)
def test_taps_have_the_expected_shapes(name, shapes):
    with torch.device("meta"):
        network = TappedNetwork(architecture(BACKBONES[name]).eval(), BACKBONES[name].taps)
    assert [maps.shape[1:] for maps in network(noise_images(1, 224, 224).to("meta"))] == shapes


@pytest.mark.parametrize("name", ["vgg16", "vgg19"])
def test_vgg_is_tapped_at_the_last_relu_of_each_stage(name):
    with torch.device("meta"):
        layers = architecture(BACKBONES[name]).features
    for index in (int(tap.split(".")[1]) for tap in BACKBONES[name].taps):
        assert [type(layer) for layer in layers[index : index + 2]] == [
            torch.nn.ReLU,
            torch.nn.MaxPool2d,
        ]


def test_the_warm_up_check_passes_torch_and_fails_a_wrong_result():
    graph, in_torch = backbone_graph("mobilenetv3"), partial(TorchRuntime, device=CPU)
    onnx = OnnxRuntime(graph, threads=1)
    assert checked_runtime(graph, in_torch, onnx).device == CPU
    with pytest.raises(ModelError, match="differs from the CPU's by 9"):
        checked_runtime(graph, in_torch, lambda *inputs: [1.1 * output for output in onnx(*inputs)])


@needs_no_gpu
def test_without_a_gpu_auto_says_why_and_cuda_refuses(caplog):
    caplog.set_level("INFO", "deeptrack_ros")
    create_tracker(device="auto")
    assert caplog.text.count("running on the CPU, because") == 1
    with pytest.raises(ModelError, match=r"device is cuda, but .*CUDA"):
        create_tracker(device="cuda")


@needs_gpu
def test_the_gpu_gives_the_cpus_track(any_tracker):
    on_gpu = type(any_tracker)(
        type(any_tracker.settings)(**vars(any_tracker.settings) | {"device": "cuda"})
    )
    cpu, gpu = (follow(t, map(frame, range(30)), box(0)) for t in (any_tracker, on_gpu))
    assert mean_iou(gpu, [estimate.box for estimate in cpu]) > 0.9


def test_two_processes_share_a_new_cache_and_a_flipped_bit_is_noticed(tmp_path, monkeypatch):
    graph = backbone_graph("resnet18")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    program = "import deeptrack_ros as d; d.create_tracker('hcft', backbone='resnet18', channels=4)"
    runs = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    [*_, right] = OnnxRuntime(graph, threads=1)(frame(0)[None])

    for path in (tmp_path / "deeptrack_ros").iterdir():
        damaged = bytearray(path.read_bytes())
        damaged[len(damaged) // 2 : len(damaged) // 2 + 4] = b"\x7f" * 4  # Still a valid model.
        path.write_bytes(damaged)
    assert torch.equal(OnnxRuntime(graph, threads=1)(frame(0)[None])[-1], right)
    assert exported(graph).read_bytes() != damaged


@pytest.mark.parametrize("name", ["mobilenetv3", "alexnet"])
def test_wrong_weights_are_never_replaced_by_random_ones(tmp_path, name):
    with pytest.raises(ModelError, match="weights_dir has no weights"):
        create_tracker("two_stream", backbone=name, weights_dir=tmp_path)
    (tmp_path / BACKBONES[name].file_name).write_bytes(b"not weights")
    with pytest.raises(ModelError, match="is damaged"):
        create_tracker("two_stream", backbone=name, weights_dir=tmp_path)


def test_damaged_cached_weights_are_downloaded_again(tmp_path):
    weights = find_weights(BACKBONES["mobilenetv3"])
    repository = weights.parents[2]
    shutil.copytree(repository, tmp_path / repository.name, symlinks=True)
    copy = tmp_path / weights.relative_to(repository.parent)
    copy.write_bytes(weights.read_bytes()[:-4] + b"oops")
    command = [sys.executable, "-c", "import deeptrack_ros as d; d.create_tracker('two_stream')"]
    subprocess.run(command, env={**os.environ, "HF_HUB_CACHE": str(tmp_path)}, check=True)
    assert copy.read_bytes() == weights.read_bytes()


def test_offline_start(tmp_path):
    def start(weights_dir="", **env):
        program = "import deeptrack_ros as d;"
        program += f"d.create_tracker('two_stream', weights_dir={weights_dir!r})"
        env = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", **env}
        return subprocess.run(
            [sys.executable, "-c", program], env=env, capture_output=True, text=True
        )

    folder = str(tmp_path / "carried")
    assert main(["fetch-weights", "--tracker", "two_stream", "--weights-dir", folder]) == 0
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))  # Bound and not listening: it refuses every connection.
        assert start().returncode == 0
        assert start(folder, HF_HUB_CACHE=str(tmp_path / "empty")).returncode == 0
        assert "run `deeptrack fetch-weights`" in start(HF_HUB_CACHE=str(tmp_path / "empty")).stderr


def test_crop_is_aligned_with_pixels_and_repeats_the_border():
    image = frame(0)
    assert (crop(image, Box(10, 20, 30, 40), 30, 40) == image[20:60, 10:40]).all()
    assert (crop(image, Box(-50, 0, 10, 10), 10, 10) == image[:10, :1]).all()
    shrunk = image[:80, :80].reshape(40, 2, 40, 2, 3).mean((1, 3))
    assert np.abs(crop(image, Box(0, 0, 80, 80), 40, 40) - shrunk).max() <= 1


def test_without_torch_the_default_runs_and_a_papers_tracker_names_the_cure():
    program = (
        "import sys; sys.modules['torch'] = None; import deeptrack_ros as d;"
        "d.create_tracker(); print('ran'); d.create_tracker('hcft')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "ran\n"
    assert "hcft needs torch, which is not installed" in done.stderr
    assert "`scripts/setup --papers`" in done.stderr
