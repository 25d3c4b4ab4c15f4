"""Everything that chooses, corrects or removes a target."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point

from deeptrack_ros.media.messages import INPUTS, seconds_of
from deeptrack_ros.media.yolo_messages import YOLO_DETECTIONS, take_yolo_detections
from deeptrack_ros.ros.inlet import Inlet
from deeptrack_ros.ros.messages import class_of
from deeptrack_ros.ros.wiring import Wiring, guarded
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.types import Array, Box

QUEUE, DETECTOR_QUEUE = 100, 5
# A first click is forgotten after so many seconds.
CLICK_PATIENCE = 10.0

Take = Callable[[Any], None]

logger = logging.getLogger(__name__)


class BoxInputs:
    """Calls `on_taken` with the number of messages, once they are in the session or refused.

    `check_frame` raises InputError for a frame_id that is not the camera's.
    """

    def __init__(
        self,
        wiring: Wiring,
        session: Session,
        check_frame: Callable[[str], None],
        on_taken: Callable[[int], None],
    ) -> None:
        self._wiring, self._session, self._on_taken = wiring, session, on_taken
        self._check_frame = check_frame
        self._corner: tuple[Array, float] | None = None
        takes: dict[str, dict[type, Take]] = {
            topic: {class_of(type_name): partial(take, session)}
            for topic, (type_name, take) in INPUTS.items()
        }
        detectors = takes.pop("detector")
        with suppress(ImportError):
            detectors[class_of(YOLO_DETECTIONS)] = partial(take_yolo_detections, session)
        detector = self._open("detector", detectors, DETECTOR_QUEUE)
        detector.expect_if_remapped()
        self._inlets = [*(self._open(topic, take) for topic, take in takes.items()), detector]

    def take_clicks(self, image_topic: str, zoom: Callable[[], float]) -> None:
        """rqt_image_view's, on an image that is `zoom` times the camera's."""
        for topic in (f"{image_topic}_mouse_left", f"{image_topic}/compressed_mouse_left"):
            self._open(topic, {Point: partial(self._click, zoom)})

    def drain(self) -> None:
        for inlet in self._inlets:
            inlet.drain()

    def _open(self, topic: str, takes: Mapping[type, Take], depth: int = QUEUE) -> Inlet:
        def take_all(messages: list[Any]) -> None:
            for message in messages:
                guarded(f"refused a message on {topic}", self._take, takes[type(message)], message)
            self._on_taken(len(messages))

        return Inlet(self._wiring, list(takes), topic, depth, take_all)

    def _take(self, take: Take, message: Any) -> None:
        # A header with a stamp names an image, which must be our camera's.
        if hasattr(message, "header") and seconds_of(message.header.stamp):
            self._check_frame(message.header.frame_id)
        take(message)

    def _click(self, zoom: Callable[[], float], point: Point) -> None:
        here, first, self._corner = np.array([point.x, point.y]) / zoom(), self._corner, None
        if first is None or time.monotonic() - first[1] > CLICK_PATIENCE:
            self._corner = here, time.monotonic()
            logger.info("now click the box's opposite corner")
        else:
            self._session.request(Request(Box.around((here + first[0]) / 2, abs(here - first[0]))))
