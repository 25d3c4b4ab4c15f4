"""The probability that each candidate is the target: a multinomial logit over the candidates and
"none of them". training/calibrate.py fits its weights on the tracker's own runs.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeptrack_ros.errors import ModelError
from deeptrack_ros.trackers.fusion import tracks as columns
from deeptrack_ros.trackers.fusion.candidates import READINGS, Candidates, likeness
from deeptrack_ros.trackers.fusion.memory import Gallery
from deeptrack_ros.trackers.fusion.phase import Phase
from deeptrack_ros.trackers.fusion.tracks import Tracks
from deeptrack_ros.types import Array, Box

STANDSTILL = 0.05
_LIKENESS = ("anchor_features", "anchor_colours", "view_features", "view_colours")
HABITS = (*READINGS, *_LIKENESS, "speed")
"""The cues that are also given relative to the target's usual values."""
CUES = (
    *HABITS,
    *(f"relative_{name}" for name in HABITS),
    *(f"track_{name}" for name in _LIKENESS),
    *("distractor_likeness", "confusion", "support", "zoom", "lineage", "distractor", "last_score"),
    *("age", "contested", "hidden_for", "exited", "entry", "detected", "company"),
)
# A doubtful track has to prove itself as a new candidate would, or a guess would become a habit.
CONTEXTS = {p: "staying" if p in (Phase.CLEAR, Phase.OVERLAPPED) else "returning" for p in Phase}


class Situation(NamedTuple):
    """What was believed before this keyframe."""

    phase: Phase
    hidden_for: float
    period: float
    """Since the last keyframe."""
    expected: Box
    company: float
    """The share of keyframes in which another strong candidate stood beside the target."""
    usual: Array
    """The running mean of the target's `HABITS`."""


def first_habits(on_first_frame: Candidates) -> Array:
    """The target is then still, and just like itself."""
    return np.r_[on_first_frame.readings[0], np.ones(len(_LIKENESS)), np.log(STANDSTILL)]


def gather_cues(
    candidates: Candidates, support: Array, tracks: Tracks, gallery: Gallery, situation: Situation
) -> Array:
    """A row of `CUES` for each candidate."""
    count, rows = len(candidates.boxes), tracks.rows
    own, exited = rows[:count], situation.phase is Phase.EXITED
    alike = gallery.likeness(np.concatenate([candidates.descriptors, tracks.descriptors]))
    marks = rows[:, columns.DISTRACTOR]
    # A distractor that has just been seen elsewhere cannot be this candidate.
    unplaced = marks * -np.expm1(-np.abs(rows[:, columns.UNSEEN]) / situation.period)
    to_others = likeness(candidates.descriptors, tracks.descriptors).mean(0) * unplaced
    zoom = np.abs(np.log(candidates.boxes[:, 2:] / situation.expected.size)).sum(1)
    # Against the scene, so that a walker can be told from the wall behind.
    speed = np.log(own[:, columns.SPEED] + STANDSTILL)
    habits = np.concatenate([candidates.readings.T, alike[:, :count], speed[None]])
    cues = np.empty((len(CUES), count))
    values = (
        *habits,
        *(habits - situation.usual[:, None]),
        *alike[:, count : 2 * count],
        np.maximum(to_others.max(1) - alike[2:, :count].mean(0), -0.3),
        (alike[2:, count:].mean(0) * marks).max(),
        np.log(support + 1e-4),
        zoom,
        own[:, columns.LINEAGE],
        own[:, columns.DISTRACTOR],
        own[:, columns.SCORE],
        np.log(np.abs(own[:, columns.AGE]) + 0.03),
        situation.phase is not Phase.CLEAR,
        np.log1p(10 * min(situation.hidden_for, 30)),
        exited,
        exited * np.log1p(np.maximum(own[:, columns.ENTRY], 0)),
        own[:, columns.DETECTED],
        situation.company,
    )
    for row, value in zip(cues, values, strict=True):
        row[:] = value
    return cues.T


class ConfidenceModel:
    """Each cue adds a broken line's value to the log-odds. Each context has its own lines."""

    def __init__(self, file: Path) -> None:
        try:
            fitted = json.loads(file.read_text())
            self._knots = np.array([fitted["knots"][name] for name in CUES])
            self._models = {
                phase: (fitted[key]["bias"], np.array([fitted[key][name] for name in CUES]))
                for phase, key in CONTEXTS.items()
            }
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"{file} is not a confidence model of this version: {error}") from None

    def scores(self, cues: Array, phase: Phase) -> Array:
        terms = ramps(cues, self._knots)
        own, returning = (
            bias + np.einsum("nck,ck->n", terms, weights)
            for bias, weights in (self._models[phase], self._models[Phase.HIDDEN])
        )
        # Only the target's own track gets the benefit of having just been sure.
        continues = cues[:, CUES.index("lineage")] > 0.5
        odds = prior_odds(cues) * np.exp(np.where(continues, own, np.minimum(own, returning)))
        return odds / (1 + odds.sum())


def prior_odds(cues: Array) -> Array:
    """This is not fitted: whatever it looks like, a distractor is not the target."""
    return np.maximum(1 - cues[:, CUES.index("distractor")], 1e-3) ** 3


def ramps(cues: Array, knots: Array) -> Array:
    """How far each cue has risen through each span between its knots, from 0 to 1."""
    return np.minimum(np.maximum((cues[..., None] - knots[:, :-1]) / np.diff(knots), 0), 1)
