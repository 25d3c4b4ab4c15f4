"""One start of a tracker, and the frames that follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeptrack_ros.evaluation import interruptions, lighting, slow_cover
from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.types import Array, Box


@dataclass(frozen=True, eq=False)
class Trial:
    protocol: str
    sequence: Sequence
    start: int
    """The first frame's place in the sequence."""
    box: Box
    labels: Labels
    variant: str = ""
    stranger: Sequence | None = None
    """The footage that an interruption cuts to, or that a cover is made of."""

    @property
    def name(self) -> str:
        return self.sequence.name + (f"@{self.variant}" if self.variant else "")

    @property
    def truth(self) -> Array:
        return self.labels.truth

    @property
    def stop(self) -> int:
        return self.start + len(self.truth)

    @property
    def rate(self) -> float:
        return slow_cover.RATE if self.protocol == "slow_cover" else self.sequence.rate

    @property
    def stamps(self) -> Array:
        """In seconds from the first frame."""
        return np.arange(len(self.truth)) / self.rate

    @property
    def origin(self) -> dict[str, Any]:
        """Stored with a result, to tell it from one on other footage of the same name."""
        origin = {"box": list(self.box), "start": self.start, "frames": len(self.truth)}
        if self.variant == "cut":
            origin["cut_to"] = self.stranger and self.stranger.name
        if self.protocol == "slow_cover":
            origin["covered_by"] = self.stranger and self.stranger.name
        return {**origin, "footage_bytes": self.sequence.first_file.stat().st_size}

    def frames(self) -> Iterator[Array]:
        frames = self.sequence.frames(self.start, self.stop)
        match self.protocol:
            case "interruption":
                truth = self.sequence.truth
                return interruptions.interrupted(frames, truth, self.variant, self.stranger)
            case "slow_cover":
                return slow_cover.covered(next(frames), self.box, self.stranger)
            case "lighting":
                return lighting.stepped(frames, self.variant)
        return frames

    def judge(self, boxes: Array, frames: int | slice | Array = slice(None)) -> Array:
        """A `Verdict` for each box: one box for each of `frames`, or many on a single frame."""
        return self.labels.judge(boxes, frames)
