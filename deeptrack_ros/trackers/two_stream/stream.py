"""One stream of the second paper: CNN features of boxes in an image, and a classifier on them."""

from collections import deque

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import roi_align

from deeptrack_ros.boxes import shared_area
from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.filters.correlation_filter import hann_window
from deeptrack_ros.filters.projection import Projection
from deeptrack_ros.trackers.two_stream.classifiers import Classifier
from deeptrack_ros.types import Array, Box

POSITIVES, NEGATIVES = 25, 50
POSITIVE_SHIFT = 0.03
ROTATION_DEGREES = (4, 12)
MOST_TARGET_IN_NEGATIVE = 0.2
CHANNELS = (16, 32, 32)
POOLED = (6, 5, 3)
# A box is described with a rim of its surroundings, or its size would leave no trace.
RIM = 1.2


class Stream:
    """Boxes are x, y, w, h in the pixels of the square image given."""

    def __init__(self, runtime: Runtime, classifier: Classifier, kept: int, recent: int) -> None:
        """It trains on the samples of its first `kept` frames, and of the last `recent`."""
        self._runtime, self._classifier = runtime, classifier
        self._projections: list[Projection] = []
        self._kept, self._has_news = kept, False
        self._first: list[Tensor] = []
        self._recent: deque[Tensor] = deque(maxlen=recent)

    def see(self, image: Array) -> None:
        """The one backbone pass that all of a frame's boxes share."""
        self._image, self._maps = image, self._backbone(image)

    def log_odds(self, boxes: Array) -> Array:
        return self._classifier(self._describe(self._maps, boxes)).cpu().numpy()

    def collect(self, target: Box, random: np.random.Generator) -> None:
        """Take this frame's positives, half of them from a rotated image, and its negatives."""
        positives = np.tile(target, (POSITIVES, 1))
        positives[1:, :2] += random.normal(0, POSITIVE_SHIFT, (POSITIVES - 1, 2)) * target.size
        angle = random.uniform(*ROTATION_DEGREES) * random.choice([-1, 1])
        turn = cv2.getRotationMatrix2D(target.centre.tolist(), angle, 1)
        size = self._image.shape[:2]
        rotated = cv2.warpAffine(self._image, turn, size, borderMode=cv2.BORDER_REPLICATE)
        upright, turned = np.array_split(positives, 2)
        samples = [
            self._describe(self._maps, upright),
            self._describe(self._backbone(rotated), turned),
            self._describe(self._maps, draw_negatives(target, random)),
        ]
        (self._first if len(self._first) < self._kept else self._recent).append(torch.cat(samples))
        self._has_news = True

    def train(self) -> None:
        if not self._has_news:
            return
        self._has_news = False
        frames = [*self._first, *self._recent]
        is_target = torch.arange(POSITIVES + NEGATIVES, device=self._runtime.device) < POSITIVES
        self._classifier.fit(torch.cat(frames), is_target.repeat(len(frames)))

    def _backbone(self, image: Array) -> list[Tensor]:
        maps = self._runtime(image[None])
        if not self._projections:
            self._projections = [
                Projection(m[0], hann_window(m.shape[2], m.shape[3], m.device) ** 2, channels)
                for m, channels in zip(maps, CHANNELS, strict=True)
            ]
        projected = [project(m) for project, m in zip(self._projections, maps, strict=True)]
        return [m - m.mean((2, 3), keepdim=True) for m in projected]

    def _describe(self, maps: list[Tensor], boxes: Array) -> Tensor:
        centres, halves = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:] * RIM / 2
        corners = [maps[0].new_tensor(np.hstack([centres - halves, centres + halves]))]
        pooled = [
            roi_align(m, corners, side, m.shape[-1] / len(self._image), 2, aligned=True)
            for m, side in zip(maps, POOLED, strict=True)
        ]
        return torch.cat([functional.normalize(cells.flatten(1)) for cells in pooled], 1)


def draw_negatives(target: Box, random: np.random.Generator) -> Array:
    """Boxes near the target, and small ones on it, that hold under 20% of it."""
    count = 20 * NEGATIVES
    sizes = target.size * np.exp(random.normal(-0.1, 0.35, (count, 1)))
    centres = target.centre + random.uniform(-1.1, 1.1, (count, 2)) * target.size
    boxes = np.hstack([centres - sizes / 2, sizes])
    share = shared_area(boxes, np.array(target)) / (target.w * target.h)
    return boxes[share < MOST_TARGET_IN_NEGATIVE][:NEGATIVES]
