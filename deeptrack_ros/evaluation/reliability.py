"""How often a box is right, by the score that came with it."""

from collections.abc import Iterable

import numpy as np

from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.tracks import Track
from deeptrack_ros.evaluation.trial import Trial

BINS = 10


def reliability(results: Iterable[tuple[Trial, Track]]) -> list[dict[str, float]]:
    """For each bin that has any, the boxes that are right or wrong, whether reported or not."""
    pairs = np.hstack([(track.scores, trial.judge(track.boxes)) for trial, track in results])
    scores, verdicts = pairs[:, np.isfinite(pairs[0]) & (pairs[1] != Verdict.UNSCORED)]
    bins = (scores * BINS).astype(int).clip(0, BINS - 1)
    return [
        {
            "from": index / BINS,
            "to": (index + 1) / BINS,
            "boxes": int((bins == index).sum()),
            "mean_score": round(float(scores[bins == index].mean()), 5),
            "right": round(float((verdicts[bins == index] == Verdict.RIGHT).mean()), 5),
        }
        for index in np.unique(bins).tolist()
    ]
