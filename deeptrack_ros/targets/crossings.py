"""Keeps two targets from ending up on one object when they cross."""

import math
from collections.abc import Sequence

import numpy as np

from deeptrack_ros.boxes import CLEAR, overlap
from deeptrack_ros.targets.target import Target

# At this IoU, two trackers follow the same thing.
MERGED = 0.6
HEADING_RATE = 0.2
# One target size a second of swerving counts as much as this much lost score.
SWERVE_WEIGHT = 0.2


def keep_apart(targets: Sequence[Target]) -> None:
    """Tell each tracker which places are other targets'. Call between frames."""
    boxes = np.array([target.estimate.box for target in targets]).reshape(-1, 4)
    for target, overlaps in zip(targets, overlap(boxes[:, None], boxes).tolist(), strict=True):
        seen = [
            (other, shared)
            for other, shared in zip(targets, overlaps, strict=True)
            if other is not target and other.estimate.visible
        ]
        clear = {other.id for other, shared in seen if shared < CLEAR}
        target.apart_from &= {other.id for other in targets}
        if target.estimate.visible:
            target.apart_from |= clear
            if len(clear) == len(seen):
                target.heading += HEADING_RATE * (target.estimate.velocity - target.heading)
        target.tracker.avoid(
            other.estimate.box
            for other, shared in seen
            if other.id in target.apart_from and _gives_way(target, other, shared)
        )


def _gives_way(target: Target, other: Target, shared: float) -> bool:
    if not target.estimate.visible or shared < CLEAR:
        return True
    return shared > MERGED and _strain(target) > _strain(other)


def _strain(target: Target) -> float:
    """A tracker that was dragged off by the nearer object is less sure, and has swerved."""
    estimate = target.estimate
    swerve = math.dist(estimate.velocity, target.heading) / math.sqrt(estimate.box.size.prod())
    return 1 - estimate.score + SWERVE_WEIGHT * swerve
