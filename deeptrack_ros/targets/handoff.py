"""Decides what a detector's boxes say about the targets, without mixing up objects of one class.

Each detection inherits the owner of the one that it overlaps in the last message. One that is seen
beside the targets is a stranger's, and is never taken for a target while that chain holds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import clear_of, overlap
from deeptrack_ros.targets.history import Shot
from deeptrack_ros.targets.target import Target
from deeptrack_ros.types import Box, Estimate

# In IoU: a box that is as good as the detector's, and the least that links two detections.
AGREED, LINKED = 0.6, 0.2
# Seconds for which a detection that went missing is remembered.
MEMORY = 1.0
MOST_CHECKED = 3
STRANGER = ""


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


@dataclass
class _Chain:
    detection: Detection
    stamp: float
    owner: str | None = None
    """A target's id, STRANGER, or None if it is not known."""


class Handoff:
    def __init__(self) -> None:
        self._chains: list[_Chain] = []

    def corrections(
        self, shot: Shot, detections: Sequence[Detection], targets: Sequence[Target]
    ) -> list[tuple[Target, Box]]:
        """The targets that should start again, each on a detection in `shot`."""
        chains = self._link(shot.time, detections)
        pairs = [(t, estimate) for t in targets if (estimate := t.estimate_at(shot))]
        unsettled = [(t, e) for t, e in pairs if not _claim_agreeing(t, e, chains)]
        for chain in chains:
            kin = [e for t, e in pairs if t.class_id == chain.detection.class_id]
            if kin and all(e.visible and clear_of(e.box, chain.detection.box) for e in kin):
                chain.owner = STRANGER
        corrections = []
        for target, estimate in unsettled:
            if found := _find(target, estimate, shot, chains):
                found.owner = target.id
                corrections.append((target, found.detection.box))
        return corrections

    def _link(self, stamp: float, detections: Sequence[Detection]) -> list[_Chain]:
        old = [chain for chain in self._chains if 0 <= stamp - chain.stamp <= MEMORY]
        new = [_Chain(detection, stamp) for detection in detections]
        links, missing = overlap(_boxes(new)[:, None], _boxes(old)), dict(enumerate(old))
        while links.size and links.max() > LINKED:
            row, column = np.unravel_index(links.argmax(), links.shape)
            new[row].owner = missing.pop(int(column)).owner
            links[row] = links[:, column] = 0
        self._chains = new + list(missing.values())[: 2 * len(new) + 8]
        return new


def _boxes(chains: Sequence[_Chain]) -> np.ndarray:
    return np.array([chain.detection.box for chain in chains]).reshape(-1, 4)


def _claim_agreeing(target: Target, estimate: Estimate, chains: list[_Chain]) -> bool:
    overlaps = overlap(_boxes(chains), np.array(estimate.box))
    if not (estimate.visible and chains and overlaps.max() >= AGREED):
        return False
    chains[overlaps.argmax()].owner = target.id
    return True


def _find(target: Target, estimate: Estimate, shot: Shot, chains: list[_Chain]) -> _Chain | None:
    kin = [chain for chain in chains if chain.detection.class_id == target.class_id]
    if estimate.visible:  # It has drifted, unless two objects overlap and it cannot be told.
        kin = [chain for chain in kin if not clear_of(chain.detection.box, estimate.box)]
        if len(kin) != 1:
            return None
        if kin[0].owner == target.id:
            return kin[0]
    free = [chain for chain in kin if chain.owner in (None, target.id)]
    free.sort(key=lambda chain: math.dist(chain.detection.box.centre, estimate.box.centre))
    if not free:
        return None
    frame, checked = shot.picture.decode(), free[:MOST_CHECKED]
    return next((c for c in checked if target.tracker.recognises(frame, c.detection.box)), None)
