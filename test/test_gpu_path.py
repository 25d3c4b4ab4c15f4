"""What can be checked of the GPU path without a GPU."""

from functools import partial

import numpy as np
import pytest
import torch
from helpers import box, follow, frame, iou, mean_iou
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from deeptrack_ros import ModelError, create_tracker
from deeptrack_ros.cli.main import main
from deeptrack_ros.features.crew import Crew
from deeptrack_ros.features.gpu import TorchRuntime
from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.media.clips import Clip

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="test_features uses the real one")


def hcft():
    return create_tracker("hcft", device="cpu", backbone="mobilenetv3", channels=16)


@pytest.fixture(scope="module")
def in_half_precision():
    tracker = hcft()
    tracker._backbone = TorchRuntime(backbone_graph("mobilenetv3"), torch.device("cpu"))
    return tracker


def test_half_precision_gives_the_cpus_track(in_half_precision):
    full, half = (follow(t, map(frame, range(15)), box(0)) for t in (hcft(), in_half_precision))
    assert mean_iou(half, [estimate.box for estimate in full]) > 0.95


def test_targets_go_through_the_networks_as_one_batch(in_half_precision):
    clip, sizes = Clip(640, 480, 50, count=3), []
    crew = in_half_precision._crew = Crew(16, batched=True)
    hook = in_half_precision._backbone._network.register_forward_pre_hook(
        lambda module, inputs: sizes.append(len(inputs[0]))
    )
    trackers = [in_half_precision.sibling() for _ in range(3)]
    for tracker, start in zip(trackers, clip.boxes(0), strict=True):
        tracker.init(clip.render(0), start)
    sizes.clear()
    for number in range(1, 4):
        estimates = crew.run([partial(t.update, clip.render(number)) for t in trackers])
    hook.remove()
    assert set(sizes) == {3}
    assert min(iou(e.box, truth) for e, truth in zip(estimates, clip.boxes(3), strict=True)) > 0.7


class FakeCuda(TorchFunctionMode):
    """CUDA tensors have shapes and devices but no values. Each `.cpu()` gives made-up ones."""

    def __init__(self):
        super().__init__()
        self._mode, self.read_backs = FakeTensorMode(allow_non_fake_inputs=True), 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        leaves = tree_leaves((arguments, keywords))
        devices = [x.device if isinstance(x, FakeTensor) else x for x in leaves]
        on_gpu = [isinstance(x, torch.device) and x.type == "cuda" for x in devices]
        if function is torch.Tensor.cpu and any(on_gpu):
            self.read_backs += 1
            return torch.linspace(0.5, 1, arguments[0].numel()).view(arguments[0].shape)
        if not any(on_gpu):
            return function(*arguments, **keywords or {})
        with self._mode:
            return function(*arguments, **keywords or {})


class ShapesOnly:
    """Stands where a network would, on the fake GPU."""

    device = torch.device("cuda")

    def __init__(self, runtime):
        self._runtime = runtime

    def __call__(self, images):
        outputs = self._runtime(images)
        return [torch.empty(output.shape, device=self.device) for output in outputs]


@pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="this torch has no CUDA types")
@pytest.mark.parametrize(
    ("name", "settings", "most_read_backs"),
    [
        ("hcft", {"backbone": "mobilenetv3"}, 1),
        ("dcpf", {"backbone": "mobilenetv3", "channels": 8}, 3),
    ],
)
def test_no_tensor_is_on_the_wrong_device_or_read_by_stealth(name, settings, most_read_backs):
    tracker = create_tracker(name, device="cpu", **settings)
    tracker._backbone = ShapesOnly(tracker._backbone)
    with FakeCuda() as gpu:
        tracker.init(frame(0), box(0))
        for number in range(1, 8):
            gpu.read_backs = 0
            assert np.isfinite(tracker.update(frame(number)).box).all()
            assert 0 < gpu.read_backs <= most_read_backs


@pytest.mark.parametrize("runtime", ["onnx_cuda", "tensorrt"])
def test_a_provider_that_is_not_installed_is_named(runtime):
    with pytest.raises(ModelError, match=r"built without \w+ExecutionProvider"):
        create_tracker(device="cuda", gpu_runtime=runtime)


def test_bench_prints_its_tables_and_refuses_a_gpu_that_is_not_there(capsys):
    assert main(["bench", "--only", "api", "targets", "--frames", "5"]) == 0
    assert "| 3840x2160 | 600" in capsys.readouterr().out
    assert main(["bench", "--device", "cuda"]) == 1
    assert "device is cuda, but" in capsys.readouterr().err
