"""Explains an input that keeps arriving and has no effect, without a line for every message."""

import logging
import math
import re
import time

from deeptrack_ros.clock import FrameClock

# Seconds of wall time between two warnings of one fault.
REPEAT_SECONDS = 2.0

logger = logging.getLogger(__name__)


def gist(text: str) -> str:
    """What two warnings of one fault have in common."""
    return re.sub(r"[-\d.]+", "", text)


class Complaint:
    """Warns once a fault has lasted `grace` seconds on `clock`, and again while it goes on."""

    def __init__(self, subject: str, clock: FrameClock, grace: float = 0.0) -> None:
        self._subject, self._clock, self._grace = subject, clock, grace
        self._since = math.inf
        self._said: set[str] = set()
        self._quiet_until = 0.0

    def note(self, reason: object) -> None:
        self._since = min(self._since, self._clock.now)
        if self._clock.now - self._since < self._grace:
            return
        if time.monotonic() > self._quiet_until:
            self._said, self._quiet_until = set(), time.monotonic() + REPEAT_SECONDS
        if (kind := gist(str(reason))) not in self._said:
            self._said.add(kind)
            logger.warning("%s: %s", self._subject, reason)

    def clear(self) -> None:
        self._since = math.inf
