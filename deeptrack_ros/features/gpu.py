"""Runs a network through torch, with its backbone in half precision."""

from typing import NamedTuple

import torch
from torch import Tensor

from deeptrack_ros.features.graph import Graph
from deeptrack_ros.features.network import TappedNetwork
from deeptrack_ros.types import Array

# cuDNN picks its algorithms on the first passes, which must not be recorded.
PASSES_BEFORE_CAPTURE = 3


class TorchRuntime:
    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.device = device
        self._network = graph.build().requires_grad_(False)
        for module in self._network.modules():
            if isinstance(module, TappedNetwork):
                module.half()
        self._network.to(device)

    def __call__(self, images: Array, *others: Tensor) -> list[Tensor]:
        return self._run([tensor.to(self.device) for tensor in (torch.from_numpy(images), *others)])

    def _run(self, inputs: list[Tensor]) -> list[Tensor]:
        return list(self._network(*inputs))


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: list[Tensor]


class CapturedRuntime(TorchRuntime):
    """Records each shape's pass as a CUDA graph, so that a pass is one launch and not hundreds."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__(graph, device)
        self._recordings: dict[torch.Size, _Recording] = {}

    @torch.inference_mode()
    def _run(self, inputs: list[Tensor]) -> list[Tensor]:
        shape = inputs[0].shape
        if shape not in self._recordings:
            self._recordings[shape] = self._record([tensor.clone() for tensor in inputs])
        recording = self._recordings[shape]
        for slot, tensor in zip(recording.inputs, inputs, strict=True):
            slot.copy_(tensor)
        recording.graph.replay()
        # The next replay writes over these.
        return [output.clone() for output in recording.outputs]

    def _record(self, inputs: list[Tensor]) -> _Recording:
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(PASSES_BEFORE_CAPTURE):
                self._network(*inputs)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            outputs = list(self._network(*inputs))
        return _Recording(graph, inputs, outputs)
