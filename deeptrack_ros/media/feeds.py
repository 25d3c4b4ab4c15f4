"""Plays an input into a session, as the node would get it."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.geometry.views import Located, Placed, View
from deeptrack_ros.media.footage import WHOLE, Frame, Span
from deeptrack_ros.media.losses import Losses
from deeptrack_ros.media.sources import open_source
from deeptrack_ros.targets.session import Answer, Session
from deeptrack_ros.types import Array, Picture


class Played(NamedTuple):
    number: int
    stamp: float
    answer: Answer
    view: View | None = None
    """This and the rest come only from a bag."""
    nanoseconds: int = 0
    """When the image was recorded."""
    bearing: Array | None = None


# A frame's 3D results follow it once its depth and TF have come, which may be some frames later.
Result = Played | Located | Placed


class Feed(Protocol):
    rate: float
    count: int | None
    """None for a live camera."""
    has_boxes: bool
    has_depth: bool
    losses: Losses

    def first(self) -> Picture:
        """The frame on which `play` would start now."""

    def play(self, session: Session, geometry: GeometrySettings) -> Iterator[Result]: ...


class SourceFeed:
    has_boxes = has_depth = False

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

    def play(self, session: Session, geometry: GeometrySettings) -> Iterator[Result]:
        frame: Frame | None = self._first
        while frame:
            answer = session.process(Picture.of(frame.image), frame.stamp)
            yield Played(frame.number, frame.stamp, answer)
            frame = next(self._frames, None)
