"""The ways of making trials from a sequence. docs/evaluation.md defines each."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from deeptrack_ros.evaluation import crowds, interruptions, lighting, slow_cover
from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.evaluation.trial import Trial
from deeptrack_ros.types import Box

TRE_STARTS = 20
TRE_SHORTEST = 20
# SRE's first boxes, as x, y, w, h in units of the true box: shifted, stretched at a corner, scaled.
SRE_BOXES = {
    "left": (-0.1, 0, 1, 1),
    "right": (0.1, 0, 1, 1),
    "up": (0, -0.1, 1, 1),
    "down": (0, 0.1, 1, 1),
    "top_left": (-0.1, -0.1, 1.1, 1.1),
    "top_right": (0, -0.1, 1.1, 1.1),
    "bottom_left": (-0.1, 0, 1.1, 1.1),
    "bottom_right": (0, 0, 1.1, 1.1),
    **{f"scale_{s}": ((1 - s) / 2, (1 - s) / 2, s, s) for s in (0.8, 0.9, 1.1, 1.2)},
}


class Start(NamedTuple):
    """What sets one of a sequence's trials apart."""

    frame: int
    labels: Labels
    variant: str = ""
    change: tuple[float, ...] = (0, 0, 1, 1)


def trials_of(
    protocol: str, sequence: Sequence, dataset: list[Sequence], most_frames: int | None = None
) -> list[Trial]:
    """`dataset` supplies other footage. Tests of a fixed length ignore `most_frames`."""
    stranger = _stranger(sequence, dataset) if protocol in ("interruption", "slow_cover") else None
    stop, trials = len(sequence.truth[:most_frames]), []
    for start, labels, variant, change in PROTOCOLS[protocol].starts(sequence, stop):
        x, y, w, h = labels.truth[0].tolist()
        box = Box(x + change[0] * w, y + change[1] * h, change[2] * w, change[3] * h)
        trials.append(Trial(protocol, sequence, start, box, labels, variant, stranger))
    return trials


def _stranger(sequence: Sequence, dataset: list[Sequence]) -> Sequence | None:
    """Half the list away, because neighbours by name often show the same scene."""
    others = [other for other in dataset if other.crowd is None]
    if sequence not in others or len(others) < 2:
        return None
    return others[others.index(sequence) - len(others) // 2]


def _labelled(sequence: Sequence, stop: int) -> list[int]:
    return np.flatnonzero(sequence.present[:stop]).tolist()


def _one_pass(sequence: Sequence, stop: int) -> Iterator[Start]:
    for first in _labelled(sequence, stop)[:1]:
        yield Start(first, sequence.labels(first, stop))


def _spatial(sequence: Sequence, stop: int) -> Iterator[Start]:
    for start in _one_pass(sequence, stop):
        yield from (Start(start.frame, start.labels, *entry) for entry in SRE_BOXES.items())


def _temporal(sequence: Sequence, stop: int) -> Iterator[Start]:
    labelled = _labelled(sequence, stop)
    if usable := [first for first in labelled if stop - first >= TRE_SHORTEST] or labelled[:1]:
        for pick in np.unique(np.linspace(0, len(usable) - 1, TRE_STARTS).astype(int)):
            yield Start(usable[pick], sequence.labels(usable[pick], stop), f"from_{usable[pick]}")


def _interruptions(sequence: Sequence, stop: int) -> Iterator[Start]:
    if sequence.present[: interruptions.LENGTH].sum() == interruptions.LENGTH:
        labels = interruptions.labels(sequence.truth)
        yield from (Start(0, labels, kind) for kind in interruptions.KINDS)


def _slow_cover(sequence: Sequence, stop: int) -> Iterator[Start]:
    for first in _labelled(sequence, stop)[:1]:
        yield Start(first, slow_cover.labels(Box(*sequence.truth[first])))


def _lighting(sequence: Sequence, stop: int) -> Iterator[Start]:
    if len(sequence.truth) >= lighting.LENGTH and sequence.present[0]:
        yield from (Start(0, sequence.labels(0, lighting.LENGTH), kind) for kind in lighting.GAINS)


def _people(sequence: Sequence, stop: int) -> Iterator[Start]:
    if sequence.crowd is None:
        return
    people = crowds.people_to_follow(sequence.crowd, len(sequence.truth), sequence.rate)
    for person, first, labels in people:
        if first < stop:
            yield Start(first, Labels(*(a[: stop - first] for a in labels)), f"person_{person}")


class Protocol(NamedTuple):
    starts: Callable[[Sequence, int], Iterator[Start]]
    needs: str = "a sequence that has a box on any frame"


_A_CROWD = "a clip in MOTChallenge's layout, with a person who is clearly seen and stays 50 frames"
PROTOCOLS = {
    "ope": Protocol(_one_pass),
    "sre": Protocol(_spatial),
    "tre": Protocol(_temporal),
    "interruption": Protocol(
        _interruptions, "a sequence that has a box on each of its first 195 frames"
    ),
    "slow_cover": Protocol(_slow_cover),
    "lighting": Protocol(_lighting, "a sequence of 140 frames or more, with a box on the first"),
    "crowd": Protocol(_people, _A_CROWD),
    "crowd_detector": Protocol(_people, _A_CROWD),
}
