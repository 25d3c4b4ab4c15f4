"""The last few frames, so that a box that arrives late can start on the frame it was drawn on."""

import itertools
from collections import deque
from typing import NamedTuple

from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Picture

# Bounds a stream whose stamps stand still.
MOST_SHOTS = 2000
# In seconds: stamps this close name the same frame.
SAME_STAMP = 1e-3


class Shot(NamedTuple):
    number: int
    stamp: float
    picture: Picture


class History:
    """The newest frame is always kept, whatever its size."""

    def __init__(self, seconds: float, megabytes: int) -> None:
        self._seconds, self._most_bytes = seconds, megabytes << 20
        self._shots: deque[Shot] = deque()
        self._numbers, self._bytes = itertools.count(), 0

    @property
    def oldest_number(self) -> int:
        return self._shots[0].number

    def add(self, picture: Picture, stamp: float) -> Shot:
        shots = self._shots
        if shots and stamp < shots[-1].stamp:  # A bag has looped.
            shots.clear()
            self._bytes = 0
        shots.append(Shot(next(self._numbers), stamp, picture))
        self._bytes += picture.nbytes
        while len(shots) > 1 and (
            self._bytes > self._most_bytes
            or stamp - shots[0].stamp > self._seconds + SAME_STAMP
            or len(shots) > MOST_SHOTS
        ):
            self._bytes -= shots.popleft().picture.nbytes
        return shots[-1]

    def find(self, stamp: float) -> Shot | None:
        """The frame nearest to `stamp`, or the newest for 0. None if it has yet to come."""
        if not self._shots:
            return None
        oldest, newest = self._shots[0], self._shots[-1]
        if stamp == 0:
            return newest
        if stamp < oldest.stamp - SAME_STAMP:
            raise InputError(
                f"its stamp is {newest.stamp - stamp:.2f} s old, and the history reaches back "
                f"{newest.stamp - oldest.stamp:.2f} s; see history_seconds and history_megabytes"
            )
        if stamp > newest.stamp + max(self._seconds, 1):
            raise InputError(
                f"its stamp is {stamp - newest.stamp:.1f} s after the newest frame's; "
                "use the image's stamp, or zero"
            )
        if stamp > newest.stamp + SAME_STAMP:
            return None
        return min(reversed(self._shots), key=lambda shot: abs(shot.stamp - stamp))

    def after(self, shot: Shot, most: int) -> list[Shot]:
        """Up to `most` of the later frames, evenly spread, ending with the newest."""
        later = [other for other in self._shots if other.number > shot.number]
        return later[:: -max(1, -(-len(later) // most))][::-1]
