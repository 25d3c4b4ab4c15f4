"""Runs `fusion` on varied trials, and records each keyframe's cues with the right answer."""

import argparse
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.labels import Verdict
from deeptrack_ros.evaluation.playing import play
from deeptrack_ros.evaluation.protocols import trials_of
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.trackers.fusion.candidates import Candidates
from deeptrack_ros.trackers.fusion.confidence import CONTEXTS
from deeptrack_ros.trackers.fusion.tracker import FusionTracker
from deeptrack_ros.trackers.settings import FusionSettings
from deeptrack_ros.trackers.visibility import VISIBLE_SCORE
from deeptrack_ros.types import Array
from training.corpus import HELD_OUT, all_sequences
from training.replays import replay, with_twin

CROWD_SHARE, CROWD_TRIALS, CROWD_LENGTH, LENGTH = 0.14, 8, 400, 200
STAGED = ("ope", "ope", *["interruption"] * 3, "slow_cover", "lighting")
TWIN_SHARE, BARELY_VISIBLE = 0.5, 0.15
PATIENCE, TAUGHT_SCORE = 40, 0.9


class Recorder(FusionTracker):
    """A mistake that lasts is put right, so that the runs show decisions more than sequels."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__(settings)
        # Shared with the sibling that a session makes.
        self.lesson = Lesson()

    def _score(self, candidates: Candidates) -> tuple[Array, Array]:
        cues, scores = super()._score(candidates)
        lesson = self.lesson
        # That test gives a tracker three frames to notice, and they are the ones to learn from.
        if not (
            lesson.trial.labels.scored[lesson.number] or lesson.trial.protocol == "interruption"
        ):
            return cues, scores
        judged = verdicts(lesson.trial, lesson.number, candidates.boxes)
        right = judged == Verdict.RIGHT
        chosen = judged[scores.argmax()] if scores.max() >= VISIBLE_SCORE else None
        mistaken = chosen == Verdict.WRONG or (chosen is None and right.any())
        marks = np.full(len(cues), lesson.number), np.full(len(cues), CONTEXTS[self._phase])
        lesson.rows.append((cues.astype(np.float32), judged, *marks))
        lesson.mistakes = lesson.mistakes + 1 if mistaken else lesson.mistakes // 2
        if mistaken and lesson.mistakes > PATIENCE:
            scores = TAUGHT_SCORE * (np.arange(len(cues)) == (scores * right).argmax()) * right
        return cues, scores


@dataclass
class Lesson:
    trial: Trial = field(init=False)
    number: int = 0
    mistakes: int = 0
    rows: list[tuple[Array, ...]] = field(default_factory=list)


def verdicts(trial: Trial, number: int, boxes: Array) -> Array:
    """Stricter than the tests: an occluder is wrong, even where it stands on the target's box."""
    judged = trial.judge(boxes, number)
    if trial.labels.visibility[number] < BARELY_VISIBLE:
        judged[:] = Verdict.WRONG
    elif crowd := trial.sequence.crowd:
        people = crowd.clipped(np.flatnonzero(crowd.frames == trial.start + number))
        best, own = overlap(boxes[:, None], people).max(1), overlap(boxes, trial.truth[number])
        judged[(best > 0.5) & (best > own + 0.15)] = Verdict.WRONG
    return judged


def record(trial: Trial, tracker: Recorder) -> dict[str, Array]:
    """A row for each candidate."""
    lesson = tracker.lesson
    lesson.trial, lesson.number, lesson.mistakes, lesson.rows = trial, 0, 0, []
    for _ in play(trial, tracker):
        lesson.number += 1
    columns = map(np.concatenate, zip(*lesson.rows, strict=True))
    return dict(zip(("cues", "verdicts", "frames", "contexts"), columns, strict=False))


def varied_trials(
    sequences: list[Sequence], crowds: list[Sequence], random: Random
) -> Iterator[Trial]:
    while True:
        if random.random() < CROWD_SHARE:
            [clip] = random.choices(crowds, [len(crowd.truth) for crowd in crowds])
            protocols, length = (
                random.choices(("crowd", "crowd", "crowd_detector"), k=CROWD_TRIALS),
                CROWD_LENGTH,
            )
            images = list(clip.frames())
        else:
            clip, protocols, length = random.choice(sequences), random.sample(STAGED, 3), LENGTH
            images = list(clip.frames(0, 3 * LENGTH))
        for protocol in protocols:
            # A replay may be too short for the protocol.
            replays = (replay(clip, images, length, random) for _ in range(5))
            if protocol == "interruption" and random.random() < TWIN_SHARE:
                replays = (with_twin(played, random) for played in replays)
            choices = (
                trials_of(protocol, played, [played, random.choice(sequences)])
                for played in replays
            )
            if trials := next(filter(None, choices), None):
                yield random.choice(trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", help="The folder of networks, with the confidence model so far.")
    parser.add_argument("runs", type=Path, help="Gets a file for each trial.")
    parser.add_argument("--minutes", type=float, required=True, help="Of CPU time.")
    arguments = parser.parse_args()
    # The networks are surer of the footage that they were trained on than they will be in use.
    sequences = [s for s in all_sequences(arguments.data) if s.name in HELD_OUT]
    tracker = Recorder(FusionSettings(fusion_weights=arguments.weights, device="cpu"))
    arguments.runs.mkdir(parents=True, exist_ok=True)
    for trial in varied_trials(sequences, find_sequences(arguments.data / "crowds"), Random()):
        if rows := record(trial, tracker):
            name = f"{trial.sequence.name}@{trial.protocol}@{uuid.uuid4().hex[:8]}"
            np.savez(arguments.runs / name, **rows)
        if time.process_time() > 60 * arguments.minutes:
            return


if __name__ == "__main__":
    main()
