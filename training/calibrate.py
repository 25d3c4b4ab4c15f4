"""Fits the confidence model to recorded runs, by maximum likelihood."""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.trackers.fusion.confidence import CONTEXTS, CUES, prior_odds, ramps
from deeptrack_ros.types import Array

SPANS = 3
# A run's frames are far from independent, so the penalties are heavy.
RIDGE, SMOOTHING = 8.0, 30.0
UNEXPLAINED = 0.03
# Taking a stranger for a target that is out of sight lasts long, and sends a robot after them.
STRANGER_COST = 3
# Each cue may count only one way, so that no quirk of the footage is learned backwards.
AGAINST = (
    "distractor_likeness",
    "confusion",
    "zoom",
    "company",
    "distractor",
    "hidden_for",
    "exited",
    "contested",
    "entry",
)
EITHER = ("age",)


class Runs(NamedTuple):
    """A row for each candidate."""

    cues: Array
    verdicts: Array
    keyframes: Array
    contexts: Array
    crowded: Array

    @classmethod
    def load(cls, files: list[Path]) -> "Runs":
        runs = [dict(np.load(file)) for file in files]
        for index, (run, file) in enumerate(zip(runs, files, strict=True)):
            run["crowded"] = np.full(len(run["frames"]), "@crowd" in file.name)
            run["frames"] = run["frames"] + (index << 20)
        return cls(
            *(
                np.concatenate([run[key] for run in runs])
                for key in ("cues", "verdicts", "frames", "contexts", "crowded")
            )
        )


def knots_of(cues: Array) -> Array:
    """Between even steps and quantiles, so that both a cue's tails and its bulk get some."""
    quantiles = np.quantile(cues, np.linspace(0.003, 0.997, SPANS + 1), axis=0).T
    even = np.linspace(quantiles[:, 0], quantiles[:, -1] + 1e-2, SPANS + 1, axis=1)
    return (quantiles + even) / 2


def fit_weights(runs: Runs, knots: Array) -> dict[str, Any]:
    """The answer is any right candidate; if there is none, it is "none", or an unscored one."""
    terms = ramps(runs.cues, knots).reshape(len(runs.cues), -1).astype(np.float32)
    means = terms.mean(0)
    terms -= means
    keyframes = np.unique(runs.keyframes, return_inverse=True)[1]
    absent = np.bincount(keyframes, runs.verdicts == Verdict.RIGHT) == 0
    allowed = (runs.verdicts == Verdict.RIGHT) | (runs.verdicts == Verdict.UNSCORED) & absent[
        keyframes
    ]

    prior, worth = prior_odds(runs.cues), np.ones(len(absent))
    worth[keyframes[absent[keyframes] & runs.crowded & (runs.contexts == "returning")]] = (
        STRANGER_COST
    )

    def cost(values: Array) -> tuple[float, Array]:
        bias, weights = values[0], values[1:].reshape(len(CUES), SPANS)
        odds = prior * np.exp(np.clip(bias + terms @ np.float32(values[1:]), -40, 40, dtype=float))
        total, right = (
            1 + np.bincount(keyframes, odds),
            absent + np.bincount(keyframes, odds * allowed),
        )
        # Some mistakes show in no cue, as when a label is wrong. They must not bend the weights.
        likelihood = right / total + UNEXPLAINED
        explained = (worth * right / total / likelihood)[keyframes]
        slopes = explained * odds * (1 / total[keyframes] - allowed / right[keyframes])
        bends = np.diff(weights)
        penalty = RIDGE * np.square(weights).sum() + SMOOTHING * np.square(bends).sum()
        pull = 2 * RIDGE * weights - 2 * SMOOTHING * np.diff(bends, prepend=0, append=0)
        return -worth @ np.log(likelihood) + penalty, np.r_[
            slopes.sum(), np.float32(slopes) @ terms + pull.ravel()
        ]

    signs = [
        (None, 0) if c in AGAINST else (None, None) if c in EITHER else (0, None) for c in CUES
    ]
    bounds = [(None, None), *(sign for sign in signs for _ in range(SPANS))]
    best = minimize(
        cost, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"maxiter": 1000}
    ).x
    weights = best[1:].reshape(len(CUES), SPANS).round(3).tolist()
    return {"bias": round(best[0] - means @ best[1:], 3), **dict(zip(CUES, weights, strict=True))}


def fit(runs: Runs) -> dict[str, Any]:
    knots = knots_of(runs.cues).astype(float).round(4)
    model = {"knots": dict(zip(CUES, knots.tolist(), strict=True))}
    for name in dict.fromkeys(CONTEXTS.values()):
        model[name] = fit_weights(Runs(*(column[runs.contexts == name] for column in runs)), knots)
    return model


def calibrate(folders: list[Path], output: Path, left_out: list[str]) -> None:
    files = [file for folder in folders for file in sorted(folder.glob("*.npz"))]
    model = fit(Runs.load([file for file in files if file.name.split("@")[0] not in left_out]))
    output.write_text(json.dumps(model).replace("], ", "],\n ") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--leave-out", nargs="+", default=[], help="Footage whose runs are not used."
    )
    arguments = parser.parse_args()
    calibrate(arguments.runs, arguments.output, arguments.leave_out)


if __name__ == "__main__":
    main()
