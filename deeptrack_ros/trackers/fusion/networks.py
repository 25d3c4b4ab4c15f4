"""Runs the locator and the identity network. docs/training.md describes both."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeptrack_ros.inference.sessions import CPU, open_session
from deeptrack_ros.trackers.fusion.windows import (
    PORTRAIT_SIZE,
    STRIDE,
    TEMPLATE_SIDE,
    Frame,
    portrait,
    window,
)
from deeptrack_ros.types import Array, Box


class Templates(NamedTuple):
    """The first view of the target and a recent one."""

    keys: Array
    """2 x C x 8 x 8."""
    planes: Array
    """2 x 2 x 8 x 8: the share of each cell that the box covers, and that the mask does."""


class Response(NamedTuple):
    """What the locator saw in one window."""

    region: Box
    peaks: Array
    """2 x N: for each cell, the target's response and any object's; 0 except at local maxima."""
    cells: Array
    """N x 8: each cell's box as shares of the region, and its `candidates.READINGS`."""
    target: Array
    """The target's response, as a map."""
    mask: Array
    """The probability that each part of the region shows the target."""


class Networks:
    def __init__(
        self, folder: Path, search_side: int, threads: int, providers: Sequence[str] = CPU
    ) -> None:
        self.search_side = search_side
        self._template_encoder, self._encoder, self._head, self._identity = (
            open_session(folder / f"{name}.onnx", threads, providers, dimensions)
            for name, dimensions in (
                ("encoder", {"side": TEMPLATE_SIDE}),
                ("encoder", {"side": search_side}),
                ("head", {"cells": search_side // STRIDE}),
                ("identity", {}),
            )
        )

    def template_keys(self, frame: Frame, box: Box) -> Array:
        image = frame.cut(window(box), TEMPLATE_SIDE, TEMPLATE_SIDE)
        return self._template_encoder.run(["keys"], {"image": image})[0][0]

    def locate(self, frame: Frame, around: Box, templates: Templates) -> Response:
        region = window(around, self.search_side)
        image = frame.cut(region, self.search_side, self.search_side)
        features, keys = self._encoder.run(None, {"image": image})
        inputs = {"features": features, "keys": keys, "templates": templates.keys}
        return Response(region, *self._head.run(None, inputs | {"planes": templates.planes}))

    def describe(self, frame: Frame, boxes: Array) -> Array:
        """N x 2 x D: for each box, unit descriptors of its object's features and of its colours."""
        portraits = [frame.cut(portrait(Box(*box)), *PORTRAIT_SIZE) for box in boxes.tolist()]
        return self._identity.run(None, {"portraits": np.stack(portraits)})[0]
