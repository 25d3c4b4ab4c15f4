"""The ways of playing a sequence to a tracker: OTB's three, and the interruption test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deeptrack_ros.evaluation import interruptions
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.types import Array, Box

PROTOCOLS = ("ope", "sre", "tre", "interruption")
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


@dataclass(frozen=True, eq=False)
class Trial:
    """One start of a tracker, and the frames that follow."""

    protocol: str
    sequence: Sequence
    start: int
    stop: int
    box: Box
    variant: str = ""
    stranger: Sequence | None = None
    """The footage that an interruption cuts to."""

    @property
    def name(self) -> str:
        return self.sequence.name + (f"@{self.variant}" if self.variant else "")

    @property
    def truth(self) -> Array:
        return self.sequence.truth[self.start : self.stop]

    def frames(self) -> Iterator[Array]:
        frames = self.sequence.frames(self.start, self.stop)
        if self.protocol == "interruption":
            return interruptions.interrupted(frames, self.truth, self.variant, self.stranger)
        return frames


def trials_of(
    protocol: str, sequence: Sequence, dataset: list[Sequence], most_frames: int | None = None
) -> list[Trial]:
    if protocol == "interruption":
        return _interruptions(sequence, dataset)
    labelled = np.flatnonzero(sequence.present[:most_frames]).tolist()
    if not labelled:
        return []
    stop = len(sequence.truth[:most_frames])

    def trial(start: int, variant: str = "", change: tuple[float, ...] = (0, 0, 1, 1)) -> Trial:
        x, y, w, h = sequence.truth[start].tolist()
        box = Box(x + change[0] * w, y + change[1] * h, change[2] * w, change[3] * h)
        return Trial(protocol, sequence, start, stop, box, variant)

    if protocol == "sre":
        return [trial(labelled[0], variant, change) for variant, change in SRE_BOXES.items()]
    if protocol == "tre":
        usable = [start for start in labelled if stop - start >= TRE_SHORTEST] or labelled[:1]
        picks = np.unique(np.linspace(0, len(usable) - 1, TRE_STARTS).astype(int))
        return [trial(usable[pick], f"from_{usable[pick]}") for pick in picks]
    return [trial(labelled[0])]


def _interruptions(sequence: Sequence, dataset: list[Sequence]) -> list[Trial]:
    if sequence.present[: interruptions.LENGTH].sum() < interruptions.LENGTH:
        return []
    # Half the list away, because neighbours by name often show the same scene.
    stranger = dataset[dataset.index(sequence) - len(dataset) // 2] if len(dataset) > 1 else None
    box = Box(*sequence.truth[0].tolist())
    return [
        Trial("interruption", sequence, 0, interruptions.LENGTH, box, kind, stranger)
        for kind in interruptions.KINDS
    ]
