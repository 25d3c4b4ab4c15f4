"""Plays an input into a session, as the node would get it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.footage import WHOLE, Frame, Span
from deeptrack_ros.media.losses import Losses
from deeptrack_ros.media.sources import open_source
from deeptrack_ros.targets.session import Answer, Session
from deeptrack_ros.types import Picture


class Played(NamedTuple):
    number: int
    stamp: float
    answer: Answer
    header: Any = None
    """The image's, if it came from a bag; as is the time at which it was recorded."""
    nanoseconds: int | None = None


class Feed(Protocol):
    rate: float
    count: int | None
    """None for a live camera."""
    has_boxes: bool
    losses: Losses

    def first(self) -> Picture:
        """The frame on which `play` would start now."""

    def play(self, session: Session) -> Iterator[Played]: ...


class SourceFeed:
    has_boxes = False

    def __init__(self, name: str, span: Span = WHOLE) -> None:
        source = open_source(name, span)
        self.rate, self.count, self.losses = source.rate, source.count, source.losses
        self._frames = source.frames
        if (first := next(self._frames, None)) is None:
            raise InputError(f"{name} has no frame that can be read{span.in_words}")
        self._first: Frame = first

    def first(self) -> Picture:
        if self.count is None:
            self._first = next(self._frames, self._first)
        return Picture.of(self._first.image)

    def play(self, session: Session) -> Iterator[Played]:
        frame: Frame | None = self._first
        while frame:
            answer = session.process(Picture.of(frame.image), frame.stamp)
            yield Played(frame.number, frame.stamp, answer)
            frame = next(self._frames, None)
