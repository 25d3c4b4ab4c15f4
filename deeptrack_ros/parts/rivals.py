"""Keeps sight of look-alikes. One that stood beside the target is not it, however alike."""

from dataclasses import dataclass

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.parts.glance import Glance
from deeptrack_ros.types import Array, Box

MOST = 3
LEAST_LIKENESS = 0.7
# In steps: how long one template serves, and how long a rival that is out of sight is waited for.
RENEW_EVERY, LONGEST_MISSING = 5, 60
# At this IoU, two boxes hold the same thing.
SAME = 0.3


@dataclass
class _Rival:
    box: Box
    glance: Glance
    step: Array
    age: int = 0
    missing: int = 0


class Rivals:
    def __init__(self) -> None:
        self._rivals: list[_Rival] = []
        self.any_seen = False
        self.other_targets: list[Box] = []

    @property
    def in_sight(self) -> list[Box]:
        return self.other_targets + [rival.box for rival in self._rivals if not rival.missing]

    def hold(self, box: Box) -> bool:
        return any(_same(box, rival) for rival in self.in_sight)

    def add(self, frame: Array, box: Box) -> None:
        self.any_seen = True
        self.drop_at(box)
        self._rivals.sort(key=lambda rival: rival.missing)
        rival = _Rival(box, Glance(frame, box, LEAST_LIKENESS), np.zeros(2))
        self._rivals = [*self._rivals[: MOST - 1], rival]

    def drop_at(self, box: Box) -> None:
        """Once a rival has met the target, its template may be on either."""
        self._rivals = [r for r in self._rivals if r.missing or not _same(box, r.box)]

    def follow(self, frame: Array) -> None:
        for rival in self._rivals:
            surprise = rival.glance.find(frame, rival.box.moved(rival.step))
            if surprise is None:
                rival.missing, rival.step = rival.missing + 1, np.zeros(2)
                continue
            rival.box = rival.box.moved(rival.step + surprise)
            rival.step, rival.age, rival.missing = rival.step + surprise / 2, rival.age + 1, 0
            if rival.age % RENEW_EVERY == 0:
                rival.glance = Glance(frame, rival.box, LEAST_LIKENESS)
        self._rivals = [rival for rival in self._rivals if rival.missing <= LONGEST_MISSING]


def _same(first: Box, second: Box) -> bool:
    return bool(overlap(np.array(first), np.array(second)) > SAME)
