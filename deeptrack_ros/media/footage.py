"""What every source of frames gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from deeptrack_ros.media.losses import Losses
from deeptrack_ros.types import Array

DEFAULT_RATE = 30.0
# In seconds. A time that is typed, or rounded by a container, still names its frame.
ROUNDING = 1e-3


class Frame(NamedTuple):
    number: int
    """Its place in the source, from 0."""
    stamp: float
    image: Array


@dataclass(frozen=True)
class Source:
    frames: Iterator[Frame]
    rate: float
    count: int | None
    """None for a live camera. A video's own count can be a little off."""
    losses: Losses


class Span(NamedTuple):
    """Seconds from the start of an input. `start` is part of it, and `end` is not."""

    start: float = 0.0
    end: float = math.inf

    @property
    def in_words(self) -> str:
        """To end a sentence with."""
        start, end = f" from {self.start:g} s", f" up to {self.end:g} s"
        return start * (self.start > 0) + end * (self.end < math.inf)

    def is_ahead(self, seconds: float) -> bool:
        return self.start > 0 and seconds < self.start - ROUNDING

    def is_over(self, seconds: float) -> bool:
        return seconds >= self.end - ROUNDING

    def numbers(self, count: int, rate: float) -> range:
        """Those of `count` evenly spaced frames that are in the span."""
        return range(*(math.ceil(min((time - ROUNDING) * rate, count)) for time in self))


WHOLE = Span()


def usable_rate(rate: float | None) -> float:
    return float(rate) if rate and 0.01 < rate < 999 else DEFAULT_RATE
