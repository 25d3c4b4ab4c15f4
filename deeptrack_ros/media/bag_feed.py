"""Plays a bag into a session."""

import itertools
import logging
from collections.abc import Iterator

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.bag_topics import BagSettings, choose_topics
from deeptrack_ros.media.bags import BagReader
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.feeds import Played
from deeptrack_ros.media.footage import Span, usable_rate
from deeptrack_ros.media.messages import INPUTS, seconds_of
from deeptrack_ros.targets.session import Session
from deeptrack_ros.types import Picture

logger = logging.getLogger(__name__)


class BagFeed:
    """Frames are numbered as the node answers them, so a damaged one gets no number."""

    def __init__(self, bag: BagReader, settings: BagSettings, span: Span, with_boxes: bool) -> None:
        self._bag, self._span, self.losses = bag, span, bag.losses
        self._topics = choose_topics(bag, settings, with_boxes)
        camera = next(iter(self._topics))
        size = bag.topics[camera].size
        self.rate = usable_rate((size - 1) / max(bag.seconds, 1e-9))
        self.count: int | None = len(span.numbers(size, self.rate))
        self._first = self._read_first(camera)
        boxes = [t for t, name in self._topics.items() if name in INPUTS and name != "~/remove"]
        self.has_boxes = any(bag.records(boxes, span))
        logger.info("reading %s", ", ".join(self._topics))

    def first(self) -> Picture:
        return self._first

    def play(self, session: Session) -> Iterator[Played]:
        decoder, numbers = ImageDecoder(), itertools.count()
        for record in self._bag.records(self._topics, self._span):
            try:
                name, message = self._topics[record.topic], record.message()
                if name == "image":
                    stamp = seconds_of(message.header.stamp)
                    answer = session.process(decoder.picture(message), stamp)
                    yield Played(next(numbers), stamp, answer, message.header, record.nanoseconds)
                    continue
            except InputError as error:
                self.losses.skip(f"a message on {record.topic}", error)
                continue
            try:
                INPUTS[name].take(session, message)
                session.settle()
            except InputError as error:
                logger.warning("refused a message on %s: %s", record.topic, error)

    def _read_first(self, camera: str) -> Picture:
        reason = ""
        for record in self._bag.records([camera], self._span):
            try:
                return Picture.of(ImageDecoder().picture(record.message()).decode())
            except InputError as error:
                reason = f": {error}"
        raise InputError(f"no image on {camera} can be read{self._span.in_words}{reason}")
