"""A person detector, simulated from true boxes."""

import numpy as np

from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.types import Array, Box, Detection

CLASS_ID = "person"
RATE = 10.0
LEAST_VISIBILITY, RECALL = 0.4, 0.9
# The standard deviation of x, y, w and h, as a share of the box's size.
ERROR = 0.04


def detect(boxes: Array, visibility: Array, random: np.random.Generator) -> list[Detection]:
    """What it finds of the people in one frame."""
    found = (visibility >= LEAST_VISIBILITY) & (random.random(len(boxes)) < RECALL)
    found &= np.isfinite(boxes).all(1)
    seen = boxes + random.normal(0, ERROR, boxes.shape) * np.tile(boxes[:, 2:], 2)
    return [
        Detection(Box(*box), CLASS_ID, 0.5 + 0.45 * share)
        for box, share in zip(seen[found].tolist(), visibility[found].tolist(), strict=True)
    ]


def period_at(rate: float) -> int:
    """Frames from one run to the next."""
    return max(1, round(rate / RATE))


def detections_in(trial: Trial) -> dict[int, list[Detection]]:
    """By the trial's frame on which it ran. Every tracker gets the same."""
    crowd, found = trial.sequence.crowd, {}
    assert crowd is not None
    for frame in range(trial.start, trial.stop, period_at(trial.rate)):
        rows, random = np.flatnonzero(crowd.frames == frame), np.random.default_rng(frame)
        found[frame - trial.start] = detect(crowd.clipped(rows), crowd.visibility[rows], random)
    return found
