"""The training loop that both networks share. It runs for a given time, and can be resumed."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from deeptrack_ros.files import written_whole

Batch = dict[str, Tensor]
RATE, PRETRAINED_RATE = 4e-3, 0.01
WARM_UP_STEPS, AVERAGE_EVERY, SAVE_SECONDS = 150, 8, 120


class Optimiser:
    """Muon for the hidden convolutions, and AdamW for the rest."""

    def __init__(self, network: nn.Module, pretrained: list[nn.Parameter]) -> None:
        trained = [p for p in network.parameters() if p.requires_grad]
        self._kernels = [p for p in trained if p.ndim == 4 and min(p.shape[:2]) >= 16]
        self._matrices = [_matrix(kernel.detach()) for kernel in self._kernels]
        careful, matrices = set(pretrained), dict(zip(self._kernels, self._matrices, strict=True))
        groups = [
            {"params": [matrix], "lr": PRETRAINED_RATE * float(matrix.std()), "weight_decay": 0}
            if kernel in careful
            else {"params": [matrix]}
            for kernel, matrix in matrices.items()
        ]
        self._parts = [
            torch.optim.Muon(groups, RATE, 0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([p for p in trained if p not in matrices], RATE / 2, weight_decay=0),
        ]
        self._rates = [(group, group["lr"]) for part in self._parts for group in part.param_groups]

    def step(self, share_of_rate: float) -> None:
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            matrix.grad = _matrix(kernel.grad)
        for group, rate in self._rates:
            group["lr"] = rate * share_of_rate
        for part in self._parts:
            part.step()


def _matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, with a row for each output."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def optimise(
    network: nn.Module,
    losses_of: Callable[[nn.Module, Batch], dict[str, Tensor]],
    batches: Iterator[Batch],
    pretrained: list[nn.Parameter],
    checkpoint: Path,
    minutes: float,
    rates: tuple[float, float],
) -> None:
    """The learning rate goes from one share in `rates` to the other. A running mean is saved."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint, "cpu"))
    network.to(device, memory_format=torch.channels_last).train()
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.96), use_buffers=True)
    optimiser, totals = Optimiser(network, pretrained), defaultdict(list)
    began = saved = time.monotonic()
    for step, batch in enumerate(batches, 1):
        progress = min(1.0, (time.monotonic() - began) / (60 * minutes))
        with torch.autocast(device.type, torch.bfloat16):
            losses = losses_of(network, {name: value.to(device) for name, value in batch.items()})
        network.zero_grad()
        sum(losses.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0, error_if_nonfinite=True)
        optimiser.step(min(1, step / WARM_UP_STEPS) * (rates[0] + progress * (rates[1] - rates[0])))
        if step % AVERAGE_EVERY == 1:
            average.update_parameters(network)
        for name, loss in losses.items():
            totals[name].append(loss.item())
        if progress == 1 or time.monotonic() - saved > SAVE_SECONDS:
            with written_whole(checkpoint) as scratch:
                torch.save(average.module.state_dict(), scratch)
            means = (f"{name} {sum(values) / len(values):.3f}" for name, values in totals.items())
            print(f"{progress:.0%}, step {step}:", *means, flush=True)
            saved, totals = time.monotonic(), defaultdict(list)
        if progress == 1:
            return
