"""Trains the box network. See docs/training.md."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from episodes import CROPS, ROUGH, Episode, puppet_episode, real_episode
from footage import Clip
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.features.device import open_runtimes
from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.parts.box_network import BoxNetwork

EPISODES_A_STEP = 6
REPORT_EVERY = 500


def assess(network: BoxNetwork, runtime: Runtime, episodes: list[Episode]) -> tuple[Tensor, ...]:
    """The loss, the mean IoU, and the share of right verdicts on presence."""
    images = np.ascontiguousarray(np.concatenate([episode.images for episode in episodes]))
    # One at a time stays in the processor's cache, and is quicker than a batch.
    maps = [torch.cat(m) for m in zip(*(runtime(image[None]) for image in images), strict=True)]
    starts = np.arange(len(episodes))[:, None] * CROPS
    queries = np.arange(1, CROPS)
    first, recent = starts + 0 * queries, starts + queries % ROUGH + 1
    with torch.autocast("cpu", torch.bfloat16):
        described = network.describe(torch.from_numpy(images), maps)
        query, *memories = (
            [part[chosen.ravel()] for part in described]
            for chosen in (starts + queries, first, recent)
        )
        edges, verdicts = network(query, memories)

    present = torch.tensor(np.tile(queries <= ROUGH, len(episodes)))
    truth = torch.tensor(np.concatenate([episode.edges[1:] for episode in episodes])).float()
    edges, truth = edges[present], truth[present]
    overlaps = box_iou(edges.detach(), truth).diagonal().clamp(0, 1)
    loss = (
        2 * generalized_box_iou_loss(edges, truth, "mean")
        + 3 * functional.l1_loss(edges, truth)
        + 0.5 * functional.binary_cross_entropy_with_logits(verdicts[:, 0], present.float())
        + 0.5 * functional.binary_cross_entropy_with_logits(verdicts[present, 1], overlaps)
    )
    return loss, overlaps.mean(), ((verdicts[:, 0] > 0) == present).float().mean()


def train(
    network: BoxNetwork,
    draw: Callable[[], Episode],
    checks: list[Episode],
    arguments: argparse.Namespace,
) -> None:
    [runtime], _ = open_runtimes([backbone_graph("mobilenetv3")], "cpu", threads=1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, arguments.rate, total_steps=arguments.steps, pct_start=0.05
    )
    history = []
    for step in range(1, arguments.steps + 1):
        figures = assess(network.train(), runtime, [draw() for _ in range(EPISODES_A_STEP)])
        optimiser.zero_grad()
        figures[0].backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        history.append([figure.item() for figure in figures])
        if step % REPORT_EVERY == 0 or step == arguments.steps:
            with torch.no_grad():
                batches = (checks[i : i + 10] for i in range(0, len(checks), 10))
                checked = np.mean([assess(network.eval(), runtime, b) for b in batches], 0)
            trained = np.mean(history[-REPORT_EVERY:], 0)
            print(f"{step}: loss, IoU, presence {trained.round(3)}; real {checked.round(3)}")
            weights = {name: value.half() for name, value in network.state_dict().items()}
            save_file(weights, arguments.output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--rate", type=float, default=4e-3)
    parser.add_argument("--start-from", type=Path, help="Weights to go on from.")
    parser.add_argument("--real", type=float, default=0.0, help="The share of real episodes.")
    parser.add_argument("--hold-out", type=int, choices=(0, 1), help="Even or odd sequences.")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    random = np.random.default_rng(1 if arguments.start_from else 0)
    clips = [Clip.of(sequence) for sequence in find_sequences(arguments.sequences)]
    known = [clip for index, clip in enumerate(clips) if index % 2 != arguments.hold_out]
    unseen = [clip for index, clip in enumerate(clips) if index % 2 == arguments.hold_out]
    check_random = np.random.default_rng(2)
    checks = [real_episode(unseen or clips, check_random) for _ in range(300)]

    def draw() -> Episode:
        return (real_episode if random.random() < arguments.real else puppet_episode)(known, random)

    network = BoxNetwork()
    if arguments.start_from:
        network.load_state_dict(load_file(arguments.start_from))
    train(network, draw, checks, arguments)


if __name__ == "__main__":
    main()
