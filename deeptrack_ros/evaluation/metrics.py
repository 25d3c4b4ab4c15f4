"""Scores tracks against the truth. docs/evaluation.md defines each measure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation import interruptions
from deeptrack_ros.evaluation.protocols import Trial
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.types import Array

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
# The squared Mahalanobis distance that holds 95% of a 2D Gaussian.
ELLIPSE_95 = 5.991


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


# These weigh each sequence equally. The rest weigh each frame, or each interruption, equally.
BY_SEQUENCE = ("auc", "precision", "f_score", "success_curve", "precision_curve")


def measure(trial: Trial, track: Track) -> dict[str, Share]:
    truth, boxes, visible = trial.truth, track.boxes.copy(), track.visible
    boxes[0] = truth[0]
    overlaps = overlap(boxes, truth)
    timing = {"cpu_ms": Share.of(track.cpu_ms[1:])}
    if trial.protocol == "interruption":
        followed = (visible & (overlaps >= 0.3))[interruptions.AFTERWARDS]
        return {
            "absent_visible": Share.of(visible[interruptions.JUDGED_ABSENT]),
            "recovered": Share(float(followed.mean() >= 0.5), 1),
            **timing,
        }

    present = ~np.isnan(truth[:, 0])
    claimed = visible & present if trial.sequence.sparse else visible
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
        **timing,
    }


def _in_ellipse(errors: Array, covariances: Array) -> Share:
    stated = np.isfinite(covariances).all((1, 2))
    errors, inverses = errors[stated], np.linalg.inv(covariances[stated])
    return Share.of(np.einsum("ni,nij,nj->n", errors, inverses, errors) <= ELLIPSE_95)
