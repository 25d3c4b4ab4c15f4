"""Footage and its truth, whichever data set they came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.crowds import Crowd
from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.footage import DEFAULT_RATE
from deeptrack_ros.media.sources import open_source
from deeptrack_ros.types import Array

MOST_BYTES_KEPT = 1200 << 20

Footage = Path | tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    footage: Path | list[Path]
    """A video, or an image for each row of `truth`."""
    truth: Array
    """x, y, w, h for each frame; NaN where the target is absent, or was not labelled."""
    attributes: tuple[str, ...] = ()
    rate: float = DEFAULT_RATE
    unlabelled: Array | None = None
    """The frames whose NaN says nothing of the target."""
    crowd: Crowd | None = None
    """Everyone's labels, in a clip that has no one target; `truth` is then all NaN."""

    @property
    def present(self) -> Array:
        return ~np.isnan(self.truth[:, 0])

    @property
    def first_file(self) -> Path:
        return self.footage if isinstance(self.footage, Path) else self.footage[0]

    def labels(self, start: int, stop: int) -> Labels:
        labels = Labels.of(self.truth[start:stop])
        if self.unlabelled is not None:
            labels.scored[self.unlabelled[start:stop]] = False
        return labels

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        stop = len(self.truth) if stop is None else min(stop, len(self.truth))
        footage = self.footage if isinstance(self.footage, Path) else tuple(self.footage)
        if self.crowd is not None:  # It is played once for each person, so it is kept decoded.
            count = min(len(self.truth), int(MOST_BYTES_KEPT / (3 * self.crowd.size.prod())))
            yield from (frame.copy() for frame in _kept(footage, count)[start:stop])
            start = max(start, count)
        if start < stop:
            yield from _read(footage, start, stop)


@lru_cache(maxsize=1)
def _kept(footage: Footage, count: int) -> list[Array]:
    _kept.cache_clear()  # Or the last clip would be held until this one is read.
    return list(_read(footage, 0, count))


def _read(footage: Footage, start: int, stop: int) -> Iterator[Array]:
    if isinstance(footage, tuple):
        yield from _decode(footage[start:stop])
        return
    frames = open_source(footage).frames
    for number in range(stop):
        frame = next(frames, None)
        if frame is None or frame.number != number:
            raise InputError(f"{footage}: frame {number} is missing or damaged")
        if number >= start:
            yield frame.image


def _decode(files: tuple[Path, ...]) -> Iterator[Array]:
    decoder = ImageDecoder()
    for file in files:
        try:
            yield decoder.file(file.read_bytes())
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
