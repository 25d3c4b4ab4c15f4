"""The one place where stamps become elapsed time. Everywhere else a stamp only names a frame."""

import logging
import statistics
from collections import deque

DEFAULT_PERIOD = 1 / 30
# In seconds. No camera's frames are closer together or further apart.
SHORTEST_PERIOD, LONGEST_PERIOD = 1e-4, 10.0
# A gap up to this long is taken for dropped frames. A longer one is a stall, or a clock being set.
LONGEST_GAP = 1.001
# A step is also believed if it is at most so many times the two before it, as a slow camera's is.
STEADY_RATIO = 3

logger = logging.getLogger(__name__)


class FrameClock:
    """Counts the time in which frames were coming.

    Where stamps are missing, repeat or jump either way, a frame counts as the usual period.
    """

    def __init__(self, stamp: float | None = None) -> None:
        self.now = 0.0
        """Seconds from the start to the newest frame. It rises with every frame."""
        self._stamp, self._believed, self._warned = stamp, True, False
        self._steps = deque([0.0, 0.0], maxlen=2)
        self._periods: deque[float] = deque(maxlen=9)

    @property
    def period(self) -> float:
        """The usual time between frames."""
        return statistics.median(self._periods or [DEFAULT_PERIOD])

    def advance(self, stamp: float | None) -> float:
        """Move on to the next frame, and return the seconds since the last."""
        last, self._stamp = self._stamp, stamp
        if stamp is None or last is None:
            seconds = self.period
        elif self._believe(stamp - last):
            seconds = stamp - last
        else:
            seconds = self.period
            if not self._warned:
                self._warned = True
                logger.warning(
                    "stamps went from %s to %s; such a step counts as one frame", last, stamp
                )
        self.now += seconds
        return seconds

    def _believe(self, step: float) -> bool:
        possible = SHORTEST_PERIOD <= step <= LONGEST_PERIOD
        # The step after an odd one may only be the way back from it.
        longest = max(LONGEST_GAP * self._believed, STEADY_RATIO * min(self._steps))
        self._believed = possible and step <= longest
        self._steps.append(step if possible else 0.0)
        if self._believed:
            self._periods.append(step)
        return self._believed
