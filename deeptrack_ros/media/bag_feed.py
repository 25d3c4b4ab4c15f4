"""Plays a bag into a session and a locator, as the node would get it."""

import itertools
import logging
from collections.abc import Iterator
from typing import Any

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.locator import Locator
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.media.bag_topics import BagSettings, choose_topics
from deeptrack_ros.media.bags import BagReader, Record
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.feeds import Played, Result
from deeptrack_ros.media.footage import Span, usable_rate
from deeptrack_ros.media.locator_inputs import depth_image_of, take_transforms, view_of
from deeptrack_ros.media.messages import INPUTS, seconds_of
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.streams import FreezeCheck, OneCamera
from deeptrack_ros.types import Picture

# Seconds of /tf that are read before a late start.
TF_LEAD = 1.0

logger = logging.getLogger(__name__)


class BagFeed:
    """Frames are numbered as the node answers them, so a damaged one gets no number."""

    def __init__(self, bag: BagReader, settings: BagSettings, span: Span, with_boxes: bool) -> None:
        self._bag, self._span, self.losses = bag, span, bag.losses
        self._names = choose_topics(bag, settings, with_boxes)
        camera = next(iter(self._names))
        size = bag.topics[camera].size
        self.rate = usable_rate((size - 1) / max(bag.seconds, 1e-9))
        self.count: int | None = len(span.numbers(size, self.rate))
        self._first = self._read_first(camera)
        self.has_boxes = any(bag.records(self._topics(*INPUTS.keys() - {"~/remove"}), span))
        self.has_depth = bool(self._topics("depth"))
        logger.info("reading %s", ", ".join(self._names))

    def first(self) -> Picture:
        return self._first

    def play(self, session: Session, geometry: GeometrySettings) -> Iterator[Result]:
        inputs = _Inputs(session, geometry, self._names)
        for record in self._records():
            name = self._names[record.topic]
            if name == "/tf" and not inputs.locator.needs_moving_transforms:
                continue
            is_sound = False
            try:
                message = record.message()
                if name == "image":
                    yield from inputs.take_image(message, record.nanoseconds)
                else:
                    is_sound = True
                    inputs.take(name, message)
            except InputError as error:
                if is_sound:
                    logger.warning("refused a message on %s: %s", record.topic, error)
                else:
                    self.losses.skip(f"a message on {record.topic}", error)
            yield from itertools.chain(*inputs.locator.take())

    def _topics(self, *names: str) -> list[str]:
        return [topic for topic, name in self._names.items() if name in names]

    def _records(self) -> Iterator[Record]:
        if start := self._span.start:  # What a node that was running would know by then.
            before, just_before = Span(end=start), Span(max(start - TF_LEAD, 0), start)
            yield from self._bag.records(self._topics("/tf"), just_before)
            yield from self._bag.records(self._topics("/tf_static"), before)
            yield from itertools.islice(self._bag.records(self._topics("camera_info"), before), 1)
        yield from self._bag.records(self._names, self._span)

    def _read_first(self, camera: str) -> Picture:
        reason = ""
        for record in self._bag.records([camera], self._span):
            try:
                return Picture.of(ImageDecoder().picture(record.message()).decode())
            except InputError as error:
                reason = f": {error}"
        raise InputError(f"no image on {camera} can be read{self._span.in_words}{reason}")


class _Inputs:
    """What the node does with a message on each of its inputs."""

    def __init__(self, session: Session, geometry: GeometrySettings, names: dict[str, str]) -> None:
        self._session, self.locator = session, Locator(session.clock, geometry)
        self._decoder, self._numbers = ImageDecoder(), itertools.count()
        self._one_camera = OneCamera(
            next(iter(names)), session.clock, lambda: bool(session.reports)
        )
        self._freezes = {name: FreezeCheck(topic, session.clock) for topic, name in names.items()}

    def take_image(self, message: Any, nanoseconds: int) -> Iterator[Played]:
        header, picture = message.header, self._decoder.picture(message)
        stamp = seconds_of(header.stamp)
        if self._one_camera.accepts(header.frame_id, stamp) and self._is_new("image", message):
            answer = self._session.process(picture, stamp)
            view = view_of(header, answer, self._session.clock.now)
            self.locator.add_view(view)
            bearing = self.locator.bearing(view)
            yield Played(next(self._numbers), stamp, answer, view, nanoseconds, bearing)

    def take(self, name: str, message: Any) -> None:
        if name == "camera_info":
            self.locator.add_calibration(message)
        elif name == "depth":
            if self._is_new(name, message):
                self.locator.add_depth(depth_image_of(message))
        elif name in ("/tf", "/tf_static"):
            take_transforms(self.locator, message, static=name == "/tf_static")
        else:
            if name == "detector":
                self.locator.check_frame(message.header.frame_id)
            INPUTS[name].take(self._session, message)
            self._session.settle()

    def _is_new(self, name: str, message: Any) -> bool:
        return self._freezes[name].is_new(message)
