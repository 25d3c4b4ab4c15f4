"""BoT-SORT, from the optional `trackers` package, as a peer that has only the detector to go by."""

from collections.abc import Iterator
from importlib import metadata
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.errors import ModelError
from deeptrack_ros.evaluation import detector
from deeptrack_ros.evaluation.peers import peer_estimate
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.types import Array, Detection, Estimate

NAME = "botsort"
# Three seconds, in the frames at 30 Hz that it counts in.
LOST_TRACK_BUFFER = 90
SAME_PERSON = 0.5


def installed_version() -> str:
    try:
        return metadata.version("trackers")
    except metadata.PackageNotFoundError:
        raise ModelError(
            f"{NAME} needs the trackers package; docs/evaluation.md says how to install it"
        ) from None


class BotSort:
    """It gets each detection with no delay, and its last answer stands until the next."""

    def __init__(self, threads: int) -> None:
        cv2.setNumThreads(threads)
        try:
            import supervision
            import trackers
        except ImportError as error:
            raise ModelError(f"{NAME} cannot start: {error}") from None
        self._detections = supervision.Detections
        self._tracker: Any = trackers.BoTSORTTracker

    def follow(self, trial: Trial, frames: Iterator[Array]) -> Iterator[Estimate]:
        rate, found = trial.rate / detector.period_at(trial.rate), detector.detections_in(trial)
        # The given box stands for the person's first detection, which may have been missed.
        given = np.array(trial.box)
        others = [d for d in found[0] if overlap(np.array(d.box), given) < SAME_PERSON]
        found[0] = [Detection(trial.box, detector.CLASS_ID, 1.0), *others]

        tracker, target = self._tracker(LOST_TRACK_BUFFER, rate), None
        estimate = peer_estimate(trial.box, 1.0, True)
        for number, frame in enumerate(frames):
            if number in found:
                tracked = tracker.update(self._converted(found[number]), frame)
                indices = tracked.data.get("index", ())
                ids = dict(zip(indices, tracked.tracker_id, strict=True))
                target = ids[0] if target is None else target
                own = next((found[number][i] for i, id in ids.items() if id == target), None)
                box, score = (own.box, own.score) if own else (estimate.box, 0.0)
                estimate = peer_estimate(box, score, own is not None)
            yield estimate

    def _converted(self, detections: list[Detection]) -> Any:
        corners = np.array([detection.box for detection in detections]).reshape(-1, 4)
        corners[:, 2:] += corners[:, :2]
        scores = np.array([detection.score for detection in detections])
        return self._detections(corners, confidence=scores, data={"index": np.arange(len(scores))})
