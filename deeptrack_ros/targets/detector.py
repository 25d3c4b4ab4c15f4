"""Brings each of a detector's results to its frame, and says why when none is of use."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import as_box, clip_to_frame, describe
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.complaints import Complaint
from deeptrack_ros.errors import InputError
from deeptrack_ros.targets.history import SAME_STAMP, History, Shot
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.types import Array, Detection

MOST_DETECTIONS, MOST_RESULTS, MOST_CLASSES_NAMED = 100, 256, 20
# Seconds for which detections may have no effect before that is explained.
GRACE = 2.0
# In seconds. A stamp that is further behind the frames', or further ahead, is from another clock.
LONGEST_LAG, LONGEST_LEAD = 30.0, 0.5
# Seconds between a click's frame and the detections that it may choose from.
CLICK_REACH = 1.0


class _Result(NamedTuple):
    detections: Sequence[Detection]
    stamp: float
    arrived: float


class DetectorQueue:
    def __init__(self, clock: FrameClock, history: History) -> None:
        self._clock, self._history = clock, history
        self._waiting: deque[_Result] = deque(maxlen=MOST_RESULTS)
        self._used: deque[tuple[float, Sequence[Detection]]] = deque(maxlen=MOST_RESULTS)
        self._classes: set[str] = set()
        self._matched: tuple[str, float] | None = None
        self._no_match = Complaint("no detection is taken", clock, GRACE)
        self._no_frame = Complaint("detections refused", clock, GRACE)
        self._bad_boxes = Complaint("the detector's boxes are unusable", clock, GRACE)
        self._other_clock = Complaint("the detector is on another clock", clock, GRACE)

    def add(self, detections: Sequence[Detection], stamp: float, settings: SessionSettings) -> None:
        wanted, least = settings.detector_class, settings.detector_score
        kin = [d for d in detections if wanted in ("", d.class_id)]
        chosen = sorted((d for d in kin if d.score >= least), key=lambda d: -d.score)
        self._waiting.append(_Result(chosen[:MOST_DETECTIONS], stamp, self._clock.now))
        if chosen:
            self._matched = wanted, least
            self._no_match.clear()
        elif detections and self._matched != (wanted, least):  # Later, it is only out of sight.
            self._no_match.note(self._why_none(detections, kin, settings))

    def take_ready(self) -> list[tuple[Sequence[Detection], Shot]]:
        """The results whose frames have come, best detection first. A frame gets its last one."""
        ready: dict[Shot, Sequence[Detection]] = {}
        while self._waiting:
            try:
                if (shot := self._frame_of(self._waiting[0])) is None:
                    break
                ready[shot] = self._waiting[0].detections
                self._no_frame.clear()
            except InputError as error:
                self._no_frame.note(error)
            self._waiting.popleft()
        found = [(self._clipped(detections, shot), shot) for shot, detections in ready.items()]
        self._used.extend((shot.time, detections) for detections, shot in found)
        return found

    def under(self, point: Array, stamp: float) -> tuple[Detection, Shot]:
        """The smallest detection that holds a pixel of the frame with that stamp, and its frame."""
        if not self._used:
            raise InputError(
                "a point chooses among a detector's boxes, and none has come; connect `detector`, "
                "or drag a box in select_roi, or send one on ~/init_roi"
            )
        clicked = self._history.find(stamp) or self._history.newest
        time, detections = min(reversed(self._used), key=lambda used: abs(used[0] - clicked.time))
        shot = self._history.at(time)
        if max(abs(time - clicked.time), abs(time - shot.time)) > CLICK_REACH:
            raise InputError(f"the detector gave nothing within {CLICK_REACH:g} s of that frame")
        hits = [d for d in detections if (np.abs(point - d.box.centre) <= d.box.size / 2).all()]
        if not hits:
            raise InputError(
                f"pixel {describe(point)} is in none of the {len(detections)} detections that "
                "pass detector_class and detector_score"
            )
        return min(hits, key=lambda d: d.box.size.prod()), shot

    def clear(self) -> None:
        self._waiting.clear()

    def forget_frames(self) -> None:
        self._used.clear()

    def _frame_of(self, result: _Result) -> Shot | None:
        waited = self._clock.now - result.arrived
        try:
            shot = self._history.find(result.stamp, waited)
        except InputError:
            shot = self._history.newest
            if 0 < shot.stamp - result.stamp < LONGEST_LAG:
                raise
            if not waited:  # Or the camera has stalled, and its last frame is out of date.
                return None
            self._other_clock.note("its boxes are put on the newest frame; copy the image's header")
            return shot
        if shot and waited > LONGEST_LEAD and abs(shot.stamp - result.stamp) > SAME_STAMP:
            self._other_clock.note(f"its boxes wait {waited:.1f} s; copy the image's header")
        elif shot:
            self._other_clock.clear()
        return shot

    def _clipped(self, detections: Sequence[Detection], shot: Shot) -> Sequence[Detection]:
        usable, reason = [], ""
        for detection in detections:
            try:
                box = clip_to_frame(as_box(detection.box), shot.picture.size)
                usable.append(detection._replace(box=box))
            except InputError as error:
                reason = f"{error}; they must be in the image's pixels"
        if usable:
            self._bad_boxes.clear()
        elif reason:
            self._bad_boxes.note(reason)
        return usable

    def _why_none(
        self, detections: Sequence[Detection], kin: Sequence[Detection], settings: SessionSettings
    ) -> str:
        if kin:
            best = max(d.score for d in kin)
            return f"the best scores {best:.2f}, and detector_score is {settings.detector_score:g}"
        classes = sorted(self._classes | {d.class_id[:40] for d in detections})[:MOST_CLASSES_NAMED]
        self._classes = set(classes)
        seen = ", ".join(map(repr, classes))
        return f"detector_class is {settings.detector_class!r}, and the classes seen are {seen}"
