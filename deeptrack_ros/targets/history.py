"""The last few frames, so that a box that arrives late can start on the frame it was drawn on."""

import itertools
import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from deeptrack_ros.clock import FrameClock
from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Picture

MOST_SHOTS = 2000
# In seconds: stamps this close name the same frame.
SAME_STAMP = 1e-3
# Seconds that a box waits for its frame, and the furthest that it is moved to another.
LONGEST_WAIT = 2.0
# Of the memory, the share for frames that had to shrink. The rest keeps the latest ones whole.
SHRUNK_SHARE = 0.75


@dataclass(eq=False)
class Shot:
    number: int
    stamp: float
    """As it came. It names the frame, and says nothing of how much time has passed."""
    time: float
    """Seconds on the session's clock."""
    picture: Picture
    shrunk: bool = False


class History:
    """Reaches back `seconds` at any resolution, in `megabytes` beside the newest frame.

    Raw frames that do not fit are shrunk, oldest first. Compressed ones are thinned out instead,
    since shrinking them would mean decoding every one.
    """

    def __init__(self, clock: FrameClock, seconds: float, megabytes: int) -> None:
        self._clock, self._seconds, self._most_bytes = clock, seconds, megabytes << 20
        self._shots: deque[Shot] = deque()
        self._numbers = itertools.count()
        self.nbytes = 0

    @property
    def oldest_number(self) -> int:
        return self._shots[0].number

    @property
    def newest(self) -> Shot:
        return self._shots[-1]

    def add(self, picture: Picture, stamp: float) -> Shot:
        """Moves the clock on."""
        self._clock.advance(stamp)
        shots, now = self._shots, self._clock.now
        shots.append(Shot(next(self._numbers), stamp, now, picture))
        self.nbytes += picture.nbytes
        while now - shots[0].time > self._seconds + SAME_STAMP or len(shots) > MOST_SHOTS:
            self.nbytes -= shots.popleft().picture.nbytes
        while self.nbytes - picture.nbytes > self._most_bytes:
            if not self._shrink_one():
                self._thin_out()
        return shots[-1]

    def clear(self) -> None:
        self._shots.clear()
        self.nbytes = 0

    def find(self, stamp: float, waited: float = 0.0) -> Shot | None:
        """The frame nearest to `stamp`, or the newest for 0. None if it may yet come.

        `waited` is for how many of the clock's seconds the caller has been asking.
        """
        if not self._shots:
            return None
        if stamp == 0:
            return self.newest
        nearest = min(reversed(self._shots), key=lambda shot: abs(shot.stamp - stamp))
        ahead = stamp - self.newest.stamp
        if abs(nearest.stamp - stamp) <= SAME_STAMP:
            return nearest
        if 0 < ahead <= LONGEST_WAIT and waited < LONGEST_WAIT:
            return None
        # Its own frame was dropped, or it was stamped a little after that. Never across a jump.
        pairs = itertools.pairwise(shot.stamp for shot in self._shots)
        reach = LONGEST_WAIT if nearest is self.newest else 2 * self._clock.period
        if 0 < stamp - nearest.stamp <= reach or any(
            before < stamp < after <= before + LONGEST_WAIT for before, after in pairs
        ):
            return nearest
        if ahead > 0:
            raise InputError(
                f"its stamp is {ahead:.1f} s after the newest frame's; "
                "use the image's stamp, or zero"
            )
        raise InputError(
            f"its stamp is {-ahead:.2f} s old, and the history reaches back "
            f"{self.newest.time - self._shots[0].time:.2f} s; see history_seconds"
        )

    def at(self, time: float) -> Shot:
        """The frame nearest to that time on the clock."""
        return min(self._shots, key=lambda shot: abs(shot.time - time))

    def after(self, shot: Shot, most: int) -> list[Shot]:
        """Up to `most` of the later frames, evenly spread, ending with the newest."""
        later = [other for other in self._shots if other.number > shot.number]
        return later[:: -max(1, -(-len(later) // most))][::-1]

    def _shrink_one(self) -> bool:
        count = min(max(self._seconds / self._clock.period, len(self._shots)), MOST_SHOTS)
        room = SHRUNK_SHARE * self._most_bytes / count
        for shot in itertools.islice(self._shots, len(self._shots) - 1):
            whole = shot.picture
            is_raw = whole.nbytes >= whole.size.prod()
            if is_raw and whole.nbytes > room and not shot.shrunk:
                try:
                    shot.picture, shot.shrunk = _shrunk(whole, room), True
                except InputError:  # A damaged frame, which was not decoded when it came.
                    self._shots.remove(shot)
                else:
                    self.nbytes += shot.picture.nbytes
                self.nbytes -= whole.nbytes
                return True
        return False

    def _thin_out(self) -> None:
        """Drop the frame that leaves the shortest gap."""
        times = np.array([shot.time for shot in self._shots])
        index = 1 + int(np.argmin(times[2:] - times[:-2])) if len(times) > 2 else 0
        self.nbytes -= self._shots[index].picture.nbytes
        del self._shots[index]


def _shrunk(picture: Picture, most_bytes: float) -> Picture:
    """It still decodes to its full size, so boxes on it need no scaling."""
    size = picture.size.astype(int).tolist()
    zoom = math.sqrt(most_bytes / (3 * picture.size.prod()))
    small = cv2.resize(picture.decode(), [max(int(side * zoom), 1) for side in size])
    return Picture(picture.size, small.nbytes, lambda: cv2.resize(small, size))
