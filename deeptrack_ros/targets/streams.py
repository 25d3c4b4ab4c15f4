"""Checks that a topic's images come from one camera, and that the camera has not frozen."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from deeptrack_ros.clock import FrameClock
from deeptrack_ros.complaints import Complaint

# Seconds for which the pixels may stand still before that is reported.
STILL_GRACE = 2.0
# Seconds of another camera's frames, with none of our own, until ours counts as gone.
SWITCH_AFTER = 0.5
MOST_OTHERS = 16

logger = logging.getLogger(__name__)


class FreezeCheck:
    """A real sensor's noise makes every image differ from the last."""

    def __init__(self, topic: str, clock: FrameClock) -> None:
        self._last: Any = None
        self._frozen = Complaint(f"{topic} is frozen", clock)
        self._still = Complaint(f"{topic} may be frozen", clock, STILL_GRACE)

    def is_new(self, message: Any) -> bool:
        """Whether an Image or a CompressedImage is more than the last one again."""
        last, self._last = self._last, message
        if last is None or not _same_bytes(last.data, message.data):
            self._still.clear()
        elif last.header == message.header:
            self._frozen.note("an image that repeats, stamp and all, counts as none")
            return False
        else:
            self._still.note("its stamps move on, but every pixel stays the same")
        return True


class OneCamera:
    """Keeps to the first frame_id. Another takes over only once that one has fallen silent."""

    def __init__(self, topic: str, clock: FrameClock, has_target: Callable[[], bool]) -> None:
        self.frame_id: str | None = None
        self._topic, self._has_target = topic, has_target
        self._newcomers: dict[str, FrameClock] = {}
        """Each other frame_id since our last frame, and for how long it has been sending."""
        self._rivals: set[str] = set()
        """Those that were sending beside ours, and so are not ours under a new name."""
        self._complaint = Complaint(f"there is more than one camera on {topic}", clock)

    def accepts(self, frame_id: str, stamp: float) -> bool:
        if self.frame_id in (None, frame_id):
            self._rivals = set([*self._rivals, *self._newcomers][-MOST_OTHERS:])
            self.frame_id, self._newcomers = frame_id, {}
            return True
        if len(self._newcomers) > MOST_OTHERS:
            self._newcomers.clear()
        clock = self._newcomers.setdefault(frame_id, FrameClock())
        clock.advance(stamp)
        # A target that was chosen in one camera's view must not be searched for in another's.
        if clock.now < SWITCH_AFTER or (frame_id in self._rivals and self._has_target()):
            self._complaint.note(
                f"keeping to frame_id {self.frame_id!r:.80}, and ignoring {frame_id!r:.80}"
            )
            return False
        logger.warning("%s now comes from %r, not %r", self._topic, frame_id, self.frame_id)
        self.frame_id, self._newcomers = frame_id, {}
        return True


def _same_bytes(first: Any, second: Any) -> bool:
    """A sample settles it for nearly every pair, at next to no cost."""
    a, b = np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8)
    return np.array_equal(a[::1009], b[::1009]) and np.array_equal(a, b)
