"""Everything that chooses, corrects or removes a target."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point

from deeptrack_ros.media.messages import INPUTS
from deeptrack_ros.ros.messages import class_of
from deeptrack_ros.ros.wiring import Inlet, SensorInlet, Wiring, guarded
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.types import Array, Box

QUEUE, DETECTOR_QUEUE = 100, 5
# A first click is forgotten after so many seconds.
CLICK_PATIENCE = 10.0

logger = logging.getLogger(__name__)


class BoxInputs:
    """Calls `on_taken` with the number of messages, once they are in the session or refused."""

    def __init__(self, wiring: Wiring, session: Session, on_taken: Callable[[int], None]) -> None:
        self._wiring, self._session, self._on_taken = wiring, session, on_taken
        self._corner: tuple[Array, float] | None = None
        self._inlets: list[Inlet] = []
        for topic, (type_name, take) in INPUTS.items():
            kind, depth = (SensorInlet, DETECTOR_QUEUE) if topic == "detector" else (Inlet, QUEUE)
            on_messages = partial(self._take_all, topic, partial(take, session))
            self._inlets.append(kind(wiring, class_of(type_name), topic, depth, on_messages))

    def take_clicks(self, image_topic: str, zoom: Callable[[], float]) -> None:
        """rqt_image_view's, on an image that is `zoom` times the camera's."""
        for topic in (f"{image_topic}_mouse_left", f"{image_topic}/compressed_mouse_left"):
            on_messages = partial(self._take_all, topic, partial(self._click, zoom))
            Inlet(self._wiring, Point, topic, QUEUE, on_messages)

    def drain(self) -> None:
        for inlet in self._inlets:
            inlet.drain()

    def _take_all(self, topic: str, take: Callable[[Any], None], messages: list[Any]) -> None:
        for message in messages:
            guarded(f"refused a message on {topic}", take, message)
        self._on_taken(len(messages))

    def _click(self, zoom: Callable[[], float], point: Point) -> None:
        here, first, self._corner = np.array([point.x, point.y]) / zoom(), self._corner, None
        if first is None or time.monotonic() - first[1] > CLICK_PATIENCE:
            self._corner = here, time.monotonic()
            logger.info("now click the box's opposite corner")
        else:
            self._session.request(Request(Box.around((here + first[0]) / 2, abs(here - first[0]))))
