"""One target's footage and its truth, whichever data set they came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.sources import DEFAULT_RATE, open_source
from deeptrack_ros.types import Array


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    footage: Path | list[Path]
    """A video, or an image for each row of `truth`."""
    truth: Array
    """x, y, w, h for each frame; NaN where the target is absent, or was not labelled."""
    attributes: tuple[str, ...] = ()
    rate: float = DEFAULT_RATE
    sparse: bool = False
    """Whether NaN means that a frame was not labelled, and says nothing of the target."""

    @property
    def present(self) -> Array:
        return ~np.isnan(self.truth[:, 0])

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        stop = len(self.truth) if stop is None else min(stop, len(self.truth))
        if isinstance(self.footage, list):
            yield from _decode(self.footage[start:stop])
            return
        frames = open_source(self.footage).frames
        for number in range(stop):
            frame = next(frames, None)
            if frame is None or frame.number != number:
                raise InputError(f"{self.footage}: frame {number} is missing or damaged")
            if number >= start:
                yield frame.image


def _decode(files: list[Path]) -> Iterator[Array]:
    decoder = ImageDecoder()
    for file in files:
        try:
            yield decoder.file(file.read_bytes())
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
