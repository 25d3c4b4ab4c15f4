"""Finds the ways in which a trial failed, and the frame on which each began."""

import numpy as np

from deeptrack_ros.evaluation import metrics
from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.types import Array


def failures_of(trial: Trial, track: Track) -> dict[str, int]:
    """`strayed` or `taken`: it reported something else. `lost`: it did not report the target."""
    verdicts, failures = trial.judge(track.boxes), {}
    wrong = track.visible & (verdicts == Verdict.WRONG)
    held = track.visible & (verdicts == Verdict.RIGHT)
    if trial.protocol == "slow_cover" and metrics.taken(track):
        failures["taken"] = _longest_run(wrong)
    elif metrics.strayed(wrong, trial.rate):
        failures["strayed"] = _longest_run(wrong)

    in_sight = trial.labels.in_sight
    judged = held[metrics.JUDGED_FRAMES.get(trial.protocol, in_sight)]
    if judged.size and judged.mean() < metrics.ENOUGH_HELD and (in_sight & ~held).any():
        failures["lost"] = int(np.flatnonzero(in_sight)[_longest_run(~held[in_sight])])
    return failures


def _longest_run(flags: Array) -> int:
    """Where the longest run of true flags begins."""
    starts, stops = np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2).T
    return int(starts[np.argmax(stops - starts)])
