"""Runs a backbone through torch, in half precision."""

from typing import NamedTuple

import torch
from torch import Tensor

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.types import Array

# cuDNN picks its algorithms on the first passes, which must not be recorded.
PASSES_BEFORE_CAPTURE = 3


class TorchRuntime:
    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.device = device
        self._network = graph.build().requires_grad_(False).half().to(device)

    def __call__(self, images: Array) -> list[Tensor]:
        return self._run(torch.from_numpy(images).to(self.device))

    def _run(self, images: Tensor) -> list[Tensor]:
        return list(self._network(images))


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    images: Tensor
    outputs: list[Tensor]


class CapturedRuntime(TorchRuntime):
    """Records each shape's pass as a CUDA graph, so that a pass is one launch and not hundreds."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__(graph, device)
        self._recordings: dict[torch.Size, _Recording] = {}

    @torch.inference_mode()
    def _run(self, images: Tensor) -> list[Tensor]:
        shape = images.shape
        if shape not in self._recordings:
            self._recordings[shape] = self._record(images.clone())
        recording = self._recordings[shape]
        recording.images.copy_(images)
        recording.graph.replay()
        # The next replay writes over these.
        return [output.clone() for output in recording.outputs]

    def _record(self, images: Tensor) -> _Recording:
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(PASSES_BEFORE_CAPTURE):
                self._network(images)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            outputs = list(self._network(images))
        return _Recording(graph, images, outputs)
