"""Joins boxes, which arrive at any time, to frames. The node and the command line both run this."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from deeptrack_ros.boxes import describe
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.complaints import Complaint
from deeptrack_ros.errors import InputError
from deeptrack_ros.targets.detector import GRACE, DetectorQueue
from deeptrack_ros.targets.history import History, Shot
from deeptrack_ros.targets.requests import Request, RequestQueue
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.targets.target import Report, Target
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Detection, Picture

MOST_CATCH_UP = 20

logger = logging.getLogger(__name__)


class Answer(NamedTuple):
    picture: Picture
    reports: list[Report]
    """Oldest target first."""
    seconds: float
    followed: Report | None = None
    """The one of `reports` that the single-target outputs are about."""


class Session:
    def __init__(self, model: Tracker, settings: SessionSettings) -> None:
        """Each target gets a sibling of `model`."""
        self.settings, self._model, self.device_name = settings, model, model.device_name
        self._targets: dict[str, Target] = {}
        self._followed_id: str | None = None
        self._has_chosen = False
        self.clock = FrameClock()
        self._history = History(self.clock, settings.history_seconds, settings.history_megabytes)
        self._requests = RequestQueue(self.clock, self._history)
        self._detector = DetectorQueue(self.clock, self._history)
        self._no_start = Complaint("detections start no target", self.clock, GRACE)

    @property
    def reports(self) -> list[Report]:
        return [target.report for target in self._targets.values()]

    @property
    def followed(self) -> Report | None:
        """The oldest target. Once that is given up, none until the user says which."""
        return self._targets[self._followed_id].report if self._followed_id else None

    def request(self, request: Request) -> None:
        """Queue a box for `settle`, which each frame also runs. An InputError changes nothing."""
        self._requests.add(request, self._targets, self.settings.max_targets)
        if request.shot is None:
            logger.info("box %s waits for its frame", describe(request.box))

    def suggest(self, detections: Sequence[Detection], stamp: float) -> None:
        """Queue a detector's result for `settle`."""
        self._detector.add(detections, stamp, self.settings)

    def request_at(self, point: Array, stamp: float) -> None:
        """Like `request`, for the detection under a pixel. It replaces all targets."""
        self.settle()
        detection, shot = self._detector.under(point, stamp)
        self.request(Request(detection.box, class_id=detection.class_id, shot=shot))

    def remove(self, id: str) -> None:
        request = self._requests.waiting.pop(id, None)
        if self._targets.pop(id, None) is None and request is None:
            raise InputError(f"there is no target {id[:40]!r}, only {list(self._targets)}")
        if request and request.replaces_all:
            self._targets.clear()
        if self._followed_id and self._followed_id not in self._targets:
            self._follow_oldest()
        logger.info("removed target %r", id)

    def reset(self) -> None:
        self._targets.clear()
        self._requests.waiting.clear()
        self._detector.clear()
        self._followed_id, self._has_chosen = None, False

    def close(self) -> None:
        """Let go of the model. The session is of no use afterwards."""
        self.reset()
        del self._model

    def forget_frames(self) -> None:
        self._history.clear()
        self._detector.forget_frames()

    def change(self, values: Mapping[str, Any]) -> None:
        """Apply those of the live settings that are the session's or the trackers'."""
        self.settings = self.settings.changed(values)
        for tracker in (self._model, *(target.tracker for target in self._targets.values())):
            tracker.settings = tracker.settings.changed(values)

    def skip(self, picture: Picture, stamp: float) -> None:
        """Keep a frame that there is no time for, since a box may yet refer to it."""
        self._history.add(picture, stamp)
        if any(request.shot is None for request in self._requests.waiting.values()):
            self.settle()

    def process(self, picture: Picture, stamp: float) -> Answer:
        """Take the next frame. An InputError means that it was refused."""
        began = time.perf_counter()
        self.settle()
        frame = picture.decode() if self._targets or self._requests.waiting else None
        if frame is not None and frame.nbytes <= picture.nbytes:
            picture = Picture.of(frame)  # So that the history need not decode it again.
        shot = self._history.add(picture, stamp)
        if frame is not None:
            targets, oldest = list(self._targets.values()), self._history.oldest_number
            self._model.run_together(
                [partial(target.update, shot, frame, oldest) for target in targets]
            )
            for target in targets:
                if not target.tracker.has_target:
                    self._give_up(target.id)
            picture = Picture.of(frame)
        self.settle()
        return Answer(picture, self.reports, time.perf_counter() - began, self.followed)

    def settle(self) -> None:
        """Start on the queued boxes whose frames have come, in order, then heed the detector."""
        self._start_requests()
        if self._requests.waiting:
            return
        for detections, shot in self._detector.take_ready():
            try:
                self._heed(detections, shot)
                if detections and not self._targets:
                    self._start_on_best(detections, shot)
            except InputError as error:
                logger.warning("detections refused: %s", error)

    def _start_requests(self) -> None:
        while found := self._requests.next_ready():
            try:
                self._start(*found)
            except InputError as error:
                logger.error("box refused: %s", error)
                continue
            self._has_chosen = True
            self._no_start.clear()
            if self._followed_id not in self._targets:
                self._followed_id = found[0].id

    def _start(self, request: Request, shot: Shot) -> None:
        known = None if request.replaces_all else self._targets.get(request.id)
        class_id = request.class_id or (known.class_id if known else "")
        target = Target(request.id, class_id, self._model.sibling(), shot, request.box)
        for later in self._history.after(shot, MOST_CATCH_UP):
            with suppress(InputError):  # A damaged frame, which was not decoded when it came.
                target.update(later, later.picture.decode(), self._history.oldest_number)
        if request.replaces_all:
            self._targets.clear()
        self._targets[target.id] = target
        verb = "corrected" if known else "following"
        logger.info("%s target %r from box %s", verb, target.id, describe(request.box))

    def _heed(self, detections: Sequence[Detection], shot: Shot) -> None:
        for target in self._targets.values():
            target.heed(shot, detections)

    def _start_on_best(self, detections: Sequence[Detection], shot: Shot) -> None:
        mode = self.settings.detector_starts
        if mode == "never":
            self._no_start.note("detector_starts is never; choose one, as on ~/init_point")
        elif mode == "once" and self._has_chosen:
            self._no_start.note("the chosen one is gone; call ~/reset, or choose another")
        else:
            self.request(Request(detections[0].box, class_id=detections[0].class_id, shot=shot))
            self._start_requests()
            self._heed(detections, shot)

    def _give_up(self, id: str) -> None:
        del self._targets[id]
        logger.warning("gave up on target %r", id)
        if id == self._followed_id:
            self._followed_id = None
            if self.settings.detector_starts == "always":
                self._follow_oldest()

    def _follow_oldest(self) -> None:
        self._followed_id = next(iter(self._targets), None)
