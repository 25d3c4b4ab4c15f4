"""Plays a trial to a tracker."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation import detector
from deeptrack_ros.evaluation.botsort import BotSort
from deeptrack_ros.evaluation.peers import peer_estimate
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Array, Estimate, Picture, State

WITH_DETECTOR = "crowd_detector"


def play(trial: Trial, tracker: Tracker | BotSort) -> Iterator[Estimate]:
    """An estimate for each frame, the first included. The tracker waits between them."""
    return (estimate for estimate, _ in play_timed(trial, tracker))


def play_timed(trial: Trial, tracker: Tracker | BotSort) -> Iterator[tuple[Estimate, float]]:
    """With the CPU seconds that each took, which leave out making the frame."""
    number, began = trial.start, 0.0

    def frames() -> Iterator[Array]:
        nonlocal number, began
        for number, frame in enumerate(trial.frames(), trial.start):  # noqa: B007
            began = time.process_time()
            yield frame

    if isinstance(tracker, BotSort):
        estimates = tracker.follow(trial, frames())
    else:
        follow = _in_a_session if trial.protocol == WITH_DETECTOR else _alone
        estimates = follow(trial, frames(), tracker)
    try:
        for estimate in estimates:
            yield estimate, time.process_time() - began
    except InputError as error:
        raise InputError(f"{trial.name}, from frame {number}: {error}") from None


def _alone(trial: Trial, frames: Iterator[Array], tracker: Tracker) -> Iterator[Estimate]:
    yield tracker.init(next(frames), trial.box, 0.0)
    yield from map(tracker.update, frames, trial.stamps[1:].tolist())


def _in_a_session(trial: Trial, frames: Iterator[Array], model: Any) -> Iterator[Estimate]:
    """As the node does. Whichever target it reports counts, since a robot would follow that."""
    found, delay = detector.detections_in(trial), detector.period_at(trial.rate)
    stamps = (trial.stamps + 1).tolist()  # A stamp of 0 would mean the newest frame.
    estimate = peer_estimate(trial.box, 0.0, False)
    with closing(Session(model, SessionSettings())) as session:
        session.request(Request(trial.box, class_id=detector.CLASS_ID))
        for number, frame in enumerate(frames):
            if number - delay in found:
                session.suggest(found[number - delay], stamps[number - delay])
            reports = session.process(Picture.of(frame), stamps[number]).reports
            dropped = replace(estimate, score=0.0, state=State.LOST)
            yield (estimate := reports[0].estimate if reports else dropped)
