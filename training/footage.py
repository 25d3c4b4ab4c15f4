"""Keeps a spread of each sequence's frames in memory, and cuts textures from them."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.features.crop import crop
from deeptrack_ros.types import Array, Box, frame_size

FRAMES_KEPT = 100


@dataclass(frozen=True)
class Clip:
    frames: list[Array]
    truth: Array
    labelled: Array
    """The indices of the frames that have a box."""

    @classmethod
    def of(cls, sequence: Sequence) -> "Clip":
        stride = math.ceil(len(sequence.truth) / FRAMES_KEPT)
        frames = list(itertools.islice(sequence.frames(), 0, None, stride))
        labelled = np.flatnonzero(sequence.present[::stride])
        return cls(frames, sequence.truth[::stride], labelled)


def busy_place(clips: list[Clip], random: np.random.Generator, tries: int) -> tuple[Clip, int, Box]:
    """The square with the most contrast, of a few at random: its clip, its frame and its box."""
    clip = clips[random.integers(len(clips))]
    number = int(random.integers(len(clip.frames)))
    frame = clip.frames[number]
    side = math.exp(random.uniform(math.log(16), math.log(min(frame.shape[:2]) / 2.5)))
    centres = random.uniform(side, frame_size(frame) - side, (tries, 2))
    boxes = [Box.around(centre, np.full(2, side)) for centre in centres]
    return clip, number, max(boxes, key=lambda box: crop(frame, box, 8, 8).std((0, 1)).sum())
