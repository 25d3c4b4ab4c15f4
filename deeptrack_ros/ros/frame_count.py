"""Counts a camera's frames, with those that never arrived."""

from collections import deque

from deeptrack_ros.clock import LONGEST_GAP, SHORTEST_PERIOD

STEPS_KEPT, FEWEST_STEPS = 30, 3
# In periods: a step this close to two of them has lost a frame.
JITTER = 0.25


class FrameCount:
    """DDS does not tell every distro's rclpy of a lost message, so gaps in the stamps have to."""

    def __init__(self) -> None:
        self.sent = self.answered = self.refused = 0
        self._stamp = 0.0
        self._steps: deque[float] = deque(maxlen=STEPS_KEPT)

    @property
    def dropped(self) -> int:
        return self.sent - self.answered

    def note(self, stamp: float, longest_gap: float = LONGEST_GAP) -> None:
        """A longer gap is the camera's own silence, or a jump of its clock."""
        step, self._stamp = stamp - self._stamp, stamp
        self.sent += 1
        if not SHORTEST_PERIOD <= step <= longest_gap:
            return
        self._steps.append(step)
        if len(self._steps) >= FEWEST_STEPS:
            # Not the median: when most frames are lost, most steps are of two periods or more.
            period = sorted(self._steps)[len(self._steps) // 5]
            self.sent += max(int(step / period + JITTER) - 1, 0)
