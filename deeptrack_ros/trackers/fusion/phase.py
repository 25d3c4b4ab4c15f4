"""The state of the track, and how a keyframe changes it."""

from enum import Enum, auto
from typing import NamedTuple

from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.visibility import VISIBLE_SCORE


class Phase(Enum):
    CLEAR = auto()
    """Surely in sight, whole and alone. Views are kept, and frames may skip the networks."""
    OVERLAPPED = auto()
    """Surely in sight, but partly hidden or touching another object. No view is kept."""
    UNSURE = auto()
    """Reported, but nothing is learned."""
    HIDDEN = auto()
    """Not reported. It should be inside the image, and is searched for."""
    EXITED = auto()
    """Not reported. It left the image, and should come back by an edge."""

    @property
    def visible(self) -> bool:
        return self not in (Phase.HIDDEN, Phase.EXITED)


class Verdict(NamedTuple):
    """On a keyframe's best candidate."""

    score: float
    unobstructed: bool
    expected_inside: bool
    """Whether the particles put the whole target inside the image."""
    camera_turned: bool
    """Whether the image has moved by more than the target's size since it was last seen."""


def transition(phase: Phase, verdict: Verdict, tuning: Tuning) -> Phase:
    if verdict.score < VISIBLE_SCORE:
        stays_out = phase is Phase.EXITED and not verdict.camera_turned
        return Phase.HIDDEN if verdict.expected_inside and not stays_out else Phase.EXITED
    # One frame is too little to learn from after a loss.
    if verdict.score < tuning.sure or not phase.visible:
        return Phase.UNSURE
    return Phase.CLEAR if verdict.unobstructed else Phase.OVERLAPPED
