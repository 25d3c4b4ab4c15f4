"""Changes the light at once, as a switch or a camera's exposure does."""

from collections.abc import Iterator

import cv2
import numpy as np

from deeptrack_ros.types import Array

STEADY = "steady"
# For blue, green and red.
GAINS = {STEADY: (1, 1, 1), "dark": (0.15,) * 3, "bright": (3, 3, 3), "tint": (0.7, 1, 1.3)}
STEP, LENGTH = 40, 140
JUDGED = slice(70, LENGTH)


def stepped(frames: Iterator[Array], kind: str) -> Iterator[Array]:
    levels = np.outer(np.arange(256), GAINS[kind]).round().clip(0, 255).astype(np.uint8)
    for number, frame in enumerate(frames):
        yield frame if number < STEP else cv2.LUT(frame, levels[None])
