"""Plays a source or a bag into a session, as the node would get it."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.bag_topics import BagSettings, choose_topics
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import INPUTS, seconds_of
from deeptrack_ros.media.sources import DEFAULT_RATE, open_source
from deeptrack_ros.targets.session import Answer, Session
from deeptrack_ros.types import Array, Picture, frame_size

logger = logging.getLogger(__name__)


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
    first_size: Array
    has_boxes: bool

    def play(self, session: Session) -> Iterator[Played]: ...


class SourceFeed:
    has_boxes = False

    def __init__(self, name: str) -> None:
        source = open_source(name)
        first = next(source.frames, None)
        if first is None:
            raise InputError(f"{name} has no frame that can be read")
        self.rate, self.count, self.first_size = source.rate, source.count, frame_size(first.image)
        self._frames = itertools.chain([first], source.frames)

    def play(self, session: Session) -> Iterator[Played]:
        for number, stamp, image in self._frames:
            yield Played(number, stamp, session.process(Picture.of(image), stamp))


class BagFeed:
    """Frames are numbered as the node answers them, so a damaged one gets no number."""

    def __init__(self, path: Path, settings: BagSettings, with_boxes: bool) -> None:
        from deeptrack_ros.media.bags import BagReader  # Slow to import.

        bag = self._bag = BagReader(path)
        self._topics = choose_topics(bag, settings, with_boxes)
        camera = next(iter(self._topics))
        self.count: int | None = bag.topics[camera].msgcount
        rate = (bag.topics[camera].msgcount - 1) / max(bag.seconds, 1e-9)
        self.rate = rate if 1 <= rate < 1000 else DEFAULT_RATE
        self.has_boxes = bool(set(self._topics.values()) - {"image", "~/remove"})
        self.first_size = self._first_size(camera)
        logger.info("reading %s", ", ".join(self._topics))

    def play(self, session: Session) -> Iterator[Played]:
        decoder, numbers = ImageDecoder(), itertools.count()
        for record in self._bag.records(self._topics):
            try:
                name, message = self._topics[record.topic], record.message()
                if name != "image":
                    INPUTS[name].take(session, message)
                    session.settle()
                    continue
                stamp = seconds_of(message.header.stamp)
                answer = session.process(decoder.picture(message), stamp)
            except InputError as error:
                logger.warning("skipped a message on %s: %s", record.topic, error)
                continue
            yield Played(next(numbers), stamp, answer, message.header, record.nanoseconds)

    def _first_size(self, camera: str) -> Array:
        for record in self._bag.records([camera]):
            try:
                return ImageDecoder().picture(record.message()).size
            except InputError as error:
                reason = str(error)
        raise InputError(f"no image on {camera} can be read: {reason}")
