"""Joins boxes, which arrive at any time, to frames, and gives each target an id."""

import itertools
import logging
import time
from dataclasses import dataclass

from deeptrack_ros.boxes import describe
from deeptrack_ros.errors import InputError
from deeptrack_ros.media.drawing import draw_idle, draw_track
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Box, Estimate

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    id: str
    estimate: Estimate


class Session:
    """`target` is the target as of the newest frame, or None while there is none."""

    def __init__(self, tracker: Tracker) -> None:
        self.target: Target | None = None
        self._tracker = tracker
        self._ids = map(str, itertools.count(1))
        self._newest: tuple[Array, float] | None = None
        self._waiting_box: Box | None = None
        self._seconds_taken = 0.0

    def start(self, box: Box) -> None:
        """Start on the newest frame, or wait for the first. An InputError changes nothing."""
        if self._newest is None:
            self._waiting_box = box
            logger.info("box %s waits for the first frame", describe(box))
            return
        frame, stamp = self._newest
        estimate = self._tracker.init(frame, box, stamp)
        self.target = Target(next(self._ids), estimate)
        logger.info("following target %s from box %s", self.target.id, describe(estimate.box))

    def reset(self) -> None:
        self.target = self._waiting_box = None

    def process(self, frame: Array, stamp: float) -> None:
        """Take the next frame. An InputError means that the frame was refused."""
        began = time.perf_counter()
        if self.target is not None:
            self.target = Target(self.target.id, self._tracker.update(frame, stamp))
            if not self._tracker.has_target:
                logger.info("gave up on target %s", self.target.id)
                self.target = None
        self._newest = frame, stamp
        if self._waiting_box is not None:
            box, self._waiting_box = self._waiting_box, None
            try:
                self.start(box)
            except InputError as error:
                logger.error("box refused: %s", error)
        self._seconds_taken = time.perf_counter() - began

    def draw(self, frame: Array) -> Array:
        """The debug image for the frame that was last processed."""
        if self.target is None:
            return draw_idle(frame)
        return draw_track(frame, self.target.estimate, self._tracker.internals, self._seconds_taken)
