"""Joins boxes, which arrive at any time, to frames. The node and the command line both run this."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from deeptrack_ros.boxes import as_box, clip_to_frame, describe
from deeptrack_ros.errors import InputError
from deeptrack_ros.targets.crossings import keep_apart
from deeptrack_ros.targets.handoff import Detection, Handoff
from deeptrack_ros.targets.history import History, Shot
from deeptrack_ros.targets.requests import Request, RequestQueue
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.targets.target import Report, Target
from deeptrack_ros.types import Picture

if TYPE_CHECKING:
    from deeptrack_ros.trackers.neural import NeuralTracker

MOST_CATCH_UP = 20
MOST_DETECTIONS = 100
LARGEST_BATCH = 16

logger = logging.getLogger(__name__)


class Answer(NamedTuple):
    picture: Picture
    reports: list[Report]
    """Oldest target first."""
    seconds: float


class Session:
    def __init__(self, model: "NeuralTracker", settings: SessionSettings) -> None:
        """Each target gets a sibling of `model`."""
        from deeptrack_ros.features.crew import Crew  # The model has imported torch by now.

        self.settings, self._model, self.device_name = settings, model, model.device_name
        cores = len(os.sched_getaffinity(0)) // model.settings.threads
        batched = model.prefers_batches
        self._crew = Crew(LARGEST_BATCH if batched else max(1, min(cores + 1, 4)), batched)
        self._targets: dict[str, Target] = {}
        self._requests, self._handoff = RequestQueue(), Handoff()
        self._detections: tuple[Sequence[Detection], float] | None = None
        self._history = History(settings.history_seconds, settings.history_megabytes)

    @property
    def reports(self) -> list[Report]:
        return [target.report for target in self._targets.values()]

    def request(self, request: Request) -> None:
        """Queue a box for `settle`, which each frame also runs. An InputError changes nothing."""
        self._requests.add(request, self._history, self._targets, self.settings.max_targets)
        if request.shot is None:
            logger.info("box %s waits for its frame", describe(request.box))

    def suggest(self, detections: Sequence[Detection], stamp: float) -> None:
        """Queue a detector's result for `settle`, in place of any that still waits."""
        wanted, least = self.settings.detector_class, self.settings.detector_score
        chosen = [d for d in detections if d.score >= least and wanted in ("", d.class_id)]
        self._detections = sorted(chosen, key=lambda d: -d.score)[:MOST_DETECTIONS], stamp

    def remove(self, id: str) -> None:
        request = self._requests.waiting.pop(id, None)
        if self._targets.pop(id, None) is None and request is None:
            raise InputError(f"there is no target {id[:40]!r}, only {list(self._targets)}")
        if request and request.replaces_all:
            self._targets.clear()
        logger.info("removed target %r", id)

    def reset(self) -> None:
        self._targets.clear()
        self._requests.waiting.clear()
        self._detections, self._handoff = None, Handoff()

    def close(self) -> None:
        """Let go of the model. The session is of no use afterwards."""
        self.reset()
        del self._model

    def forget_frames(self) -> None:
        self._history = History(self.settings.history_seconds, self.settings.history_megabytes)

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
        shot = self._history.add(picture, stamp)
        if frame is not None:
            targets, oldest = list(self._targets.values()), self._history.oldest_number
            if len(targets) > 1 or any(target.apart_from for target in targets):
                keep_apart(targets)
            self._crew.run([partial(target.update, shot, frame, oldest) for target in targets])
            for target in targets:
                if not target.tracker.has_target:
                    logger.info("gave up on target %r", self._targets.pop(target.id).id)
            picture = Picture.of(frame)
        self.settle()
        return Answer(picture, self.reports, time.perf_counter() - began)

    def settle(self) -> None:
        """Start on the queued boxes whose frames have come, in order, then heed the detector."""
        while found := self._requests.next_ready(self._history):
            try:
                self._start(*found)
            except InputError as error:
                logger.error("box refused: %s", error)
        if self._detections is None or self._requests.waiting:
            return
        (detections, stamp), self._detections = self._detections, None
        try:
            if shot := self._history.find(stamp):
                self._heed(detections, shot)
            else:
                self._detections = detections, stamp
        except InputError as error:
            logger.warning("detections refused: %s", error)

    def _start(self, request: Request, shot: Shot) -> None:
        known = None if request.replaces_all else self._targets.get(request.id)
        class_id = request.class_id or (known.class_id if known else "")
        target = Target(request.id, class_id, self._model.sibling(self._crew), shot, request.box)
        for later in self._history.after(shot, MOST_CATCH_UP):
            with suppress(InputError):  # A damaged frame, which was not decoded when it came.
                target.update(later, later.picture.decode(), self._history.oldest_number)
        if request.replaces_all:
            self._targets.clear()
        self._targets[target.id] = target
        verb = "corrected" if known else "following"
        logger.info("%s target %r from box %s", verb, target.id, describe(request.box))

    def _heed(self, detections: Sequence[Detection], shot: Shot) -> None:
        usable = []
        for detection in detections:
            with suppress(InputError):
                box = clip_to_frame(as_box(detection.box), shot.picture.size)
                usable.append(detection._replace(box=box))
        for target, box in self._handoff.corrections(shot, usable, list(self._targets.values())):
            self._start(Request(box, target.id), shot)
        if usable and not self._targets:
            self.request(Request(usable[0].box, class_id=usable[0].class_id, shot=shot))
            self.settle()
            self._handoff.corrections(shot, usable, list(self._targets.values()))
