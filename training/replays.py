"""Makes more trials from one clip: later starts, mirrored, backwards, fewer frames, a twin."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

import cv2
import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.features.crop import crop
from deeptrack_ros.types import Array, Box, frame_size


@dataclass(frozen=True, eq=False)
class Replay(Sequence):
    images: list[Array] = field(default_factory=list)
    mirrored: bool = False
    twin: tuple[Array, Box] | None = None
    """A copy of the target, and the place where it stands in every frame."""

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        for image in self.images[start:stop]:
            shown = cv2.flip(image, 1) if self.mirrored else image.copy()
            yield _pasted(shown, *self.twin) if self.twin else shown


def _pasted(image: Array, patch: Array, box: Box) -> Array:
    x, y, w, h = map(int, box)
    across, down = (np.minimum(np.arange(n) + 1, n - np.arange(n)) * 8 / n for n in (w, h))
    alpha = np.float32(np.outer(down.clip(0, 1), across.clip(0, 1)))
    behind = image[y : y + h, x : x + w]
    behind[:] = cv2.blendLinear(patch, behind, alpha, 1 - alpha)
    return image


def with_twin(played: Replay, random: Random) -> Replay:
    """Unchanged if the first frame has no room for a copy of the target."""
    if not played.present[0]:
        return played
    image, box = next(played.frames()), Box(*played.truth[0])
    size = np.ceil(box.size * 1.25)
    for _ in range(10):
        centre = box.centre + size * [random.uniform(-3, 3), random.uniform(-1, 1)]
        place = Box(*np.floor(centre - size / 2), *size)
        inside = min(place) >= 0 and (place.size + place[:2] <= frame_size(image)).all()
        if inside and not overlap(played.truth[:30], np.array(place)).any():
            patch = crop(image, Box.around(box.centre, size), *size.astype(int).tolist())
            return replace(played, twin=(patch, place))
    return played


def replay(sequence: Sequence, images: list[Array], length: int, random: Random) -> Replay:
    """Up to `length` of the sequence's frames, which are given decoded."""
    step = random.choice((1, 1, 1, 2, 3) if sequence.rate > 20 else (1, 1, 1, 1, 2))
    first = random.randint(0, max(0, len(images) - length * step // 2))
    numbers = np.arange(len(images))[:: random.choice((1, -1))][first::step][:length]
    mirrored, width = random.random() < 0.5, images[0].shape[1]

    def seen(boxes: Array) -> Array:
        return np.c_[width - boxes[:, 0] - boxes[:, 2], boxes[:, 1:]] if mirrored else boxes

    if crowd := sequence.crowd:
        places = np.full(len(images), -1)
        places[numbers] = np.arange(len(numbers))
        rows = places[crowd.frames] >= 0
        kept = {name: getattr(crowd, name)[rows] for name in ("ids", "visibility", "considered")}
        crowd = replace(
            crowd, frames=places[crowd.frames[rows]], boxes=seen(crowd.boxes[rows]), **kept
        )
    return Replay(
        sequence.name,
        sequence.footage,
        seen(sequence.truth[numbers]),
        rate=sequence.rate / step,
        crowd=crowd,
        images=[images[number] for number in numbers],
        mirrored=mirrored,
    )
