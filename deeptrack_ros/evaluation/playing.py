"""Plays a trial to a tracker."""

import time
from collections.abc import Iterator

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Estimate


def play(trial: Trial, tracker: Tracker) -> Iterator[Estimate]:
    """An estimate for each frame, the first included. The tracker waits between them."""
    return (estimate for estimate, _ in play_timed(trial, tracker))


def play_timed(trial: Trial, tracker: Tracker) -> Iterator[tuple[Estimate, float]]:
    """With the CPU seconds that each took, which leave out making the frame."""
    stamps = trial.stamps.tolist()
    for number, frame in enumerate(trial.frames()):
        stamp, began = stamps[number], time.process_time()
        try:
            estimate = (
                tracker.update(frame, stamp) if number else tracker.init(frame, trial.box, stamp)
            )
        except InputError as error:
            raise InputError(f"{trial.name}, frame {trial.start + number}: {error}") from None
        yield estimate, time.process_time() - began
