"""Scores tracks against the truth. docs/evaluation.md defines each measure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation import interruptions, lighting, slow_cover
from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.types import Array

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
# The squared Mahalanobis distance that holds 95% of a 2D Gaussian.
ELLIPSE_95 = 5.991
STRAYED_SECONDS = 0.5
TAKEN_SHARE = 0.1
# A staged test is passed if the target is held on this share of these frames.
ENOUGH_HELD = 0.5
JUDGED_FRAMES = {
    "interruption": interruptions.AFTERWARDS,
    "slow_cover": slow_cover.LAST,
    "lighting": lighting.JUDGED,
}


class Share(NamedTuple):
    """A total and what it is out of, kept apart so that shares of many frames add up rightly."""

    total: float | Array
    out_of: float

    @classmethod
    def of(cls, values: Array) -> "Share":
        return cls(values.sum(0), len(values))

    @classmethod
    def pooled(cls, shares: Iterable["Share"]) -> "Share":
        totals, counts = zip(*shares, strict=True)
        return cls(sum(totals), sum(counts))

    @property
    def value(self) -> float | Array:
        return self.total / self.out_of if self.out_of else np.nan * self.total


# These weigh each sequence equally. The rest weigh each frame, or each trial, equally.
BY_SEQUENCE = ("auc", "precision", "f_score", "success_curve", "precision_curve")


Measures = dict[str, Share]


def measure(trial: Trial, track: Track) -> Measures:
    if trial.protocol in JUDGED_FRAMES:
        measures = _staged(trial, track)
    elif trial.sequence.crowd is not None:
        measures = _in_a_crowd(trial, track)
    else:
        measures = _accuracy(trial, track)
    return {**measures, "cpu_ms": Share.of(track.cpu_ms[1:])}


def measure_all(results: list[tuple[Trial, Track]]) -> list[Measures]:
    """Of one sequence. Each trial's seeds must come in the same order."""
    measured = [measure(*result) for result in results]
    if results[0][0].protocol != "lighting":
        return measured
    by_kind: dict[str, list[Measures]] = {kind: [] for kind in lighting.GAINS}
    for (trial, _), measures in zip(results, measured, strict=True):
        by_kind[trial.variant].append(measures)
    # A step counts only where the same seed holds the target without it.
    steady = [measures["held"].total for measures in by_kind.pop(lighting.STEADY)]
    nothing = {f"held_{kind}": Share(0, 0) for kind in by_kind}
    for kind, seeds in by_kind.items():
        for measures, counts in zip(seeds, steady, strict=True):
            held = measures["held"] if counts else Share(0, 0)
            measures.update({"held": held, **nothing, f"held_{kind}": held})
    return [measures for seeds in by_kind.values() for measures in seeds]


def strayed(wrong: Array, rate: float) -> bool:
    return bool(wrong.sum() >= STRAYED_SECONDS * rate)


def taken(track: Track) -> bool:
    return bool(track.visible[slow_cover.RESTING].mean() > TAKEN_SHARE)


def _staged(trial: Trial, track: Track) -> Measures:
    held = track.visible & (trial.judge(track.boxes) == Verdict.RIGHT)
    passed = Share(float(held[JUDGED_FRAMES[trial.protocol]].mean() >= ENOUGH_HELD), 1)
    if trial.protocol == "interruption":
        return {"absent_visible": Share.of(track.visible[trial.labels.gone]), "recovered": passed}
    if trial.protocol == "slow_cover":
        return {"taken": Share(float(taken(track)), 1), "found_again": passed}
    return {"held": passed}


def _in_a_crowd(trial: Trial, track: Track) -> Measures:
    labels, visible, verdicts = trial.labels, track.visible, trial.judge(track.boxes)
    wrong = visible & (verdicts == Verdict.WRONG)
    return {
        "held": Share.of((visible & (verdicts == Verdict.RIGHT))[labels.in_sight]),
        "wrong": Share.of(wrong[visible & labels.scored]),
        "strayed": Share(float(strayed(wrong, trial.rate)), 1),
        "gone_visible": Share.of(visible[labels.gone]),
    }


def _accuracy(trial: Trial, track: Track) -> Measures:
    truth, boxes, visible = trial.truth, track.boxes.copy(), track.visible
    boxes[0] = truth[0]
    overlaps = overlap(boxes, truth)
    present = ~np.isnan(truth[:, 0])
    claimed = visible & (present | trial.labels.gone)
    errors = (boxes[:, :2] + boxes[:, 2:] / 2) - (truth[:, :2] + truth[:, 2:] / 2)
    successes = overlaps[present, None] > OVERLAP_THRESHOLDS
    precise = np.hypot(*errors[present].T)[:, None] <= PIXEL_THRESHOLDS
    placed = claimed & present
    placed[0] = False  # That box was given.
    hits = (claimed & (overlaps >= 0.5)).sum()
    return {
        "auc": Share.of(successes.mean(1)),
        "precision": Share.of(precise[:, PRECISION_PIXELS]),
        "f_score": Share(2 * hits, claimed.sum() + present.sum()),
        "success_curve": Share.of(successes),
        "precision_curve": Share.of(precise),
        "visible_wrong": Share.of(overlaps[claimed] < 0.1),
        "right_visible": Share.of(visible[overlaps >= 0.5]),
        "in_ellipse": _in_ellipse(errors[placed], track.covariances[placed]),
    }


def _in_ellipse(errors: Array, covariances: Array) -> Share:
    stated = np.isfinite(covariances).all((1, 2))
    errors, inverses = errors[stated], np.linalg.inv(covariances[stated])
    return Share.of(np.einsum("ni,nij,nj->n", errors, inverses, errors) <= ELLIPSE_95)
