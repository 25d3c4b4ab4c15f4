"""Receives the camera's images, counts them, and says why there are none."""

import itertools
import logging
import time
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.wiring import SensorInlet, Wiring, guarded
from deeptrack_ros.types import Picture

WARN_EVERY_SECONDS = 5.0
# Only the newest of these is tracked, so no backlog forms. The rest are counted.
QUEUE = 4

OnFrame = Callable[[Header, Picture], None]

logger = logging.getLogger(__name__)


class Camera:
    """Calls `on_frame` with the newest image. If that raises InputError, the image is dropped."""

    def __init__(
        self,
        wiring: Wiring,
        transport: str,
        on_frame: OnFrame,
        on_skipped: OnFrame = lambda header, picture: None,
        on_handled: Callable[[int], None] = lambda count: None,
    ) -> None:
        self.sent = self.answered = 0
        """Counts of the images that the camera sent, and of those that `on_frame` took."""
        self.last_arrival = time.monotonic()
        self._node, self._decoder = wiring.node, ImageDecoder()
        self._on_frame, self._on_skipped, self._on_handled = on_frame, on_skipped, on_handled
        # Resolved first, because a remapping of `image` would not apply to `image/compressed`.
        self.base_topic: str = self._node.resolve_topic_name("image")
        self._compressed = transport == "compressed"
        self.topic = self.base_topic + ("/compressed" if self._compressed else "")
        self._last_frame = self._last_warning = time.monotonic()
        self._last_stamp = 0.0
        kind = CompressedImage if self._compressed else Image
        SensorInlet(wiring, kind, self.topic, QUEUE, self._on_messages)
        wiring.every_tick(self._warn_of_silence)

    @property
    def silent_for(self) -> float:
        """Seconds since the last usable frame."""
        return time.monotonic() - self._last_frame

    def _on_messages(self, messages: list[Any]) -> None:
        self.last_arrival, refusal = time.monotonic(), f"dropped a frame from {self.topic}"
        self._count([seconds_of(message.header.stamp) for message in messages])
        for message in messages[:-1]:
            guarded(refusal, self._deliver, self._on_skipped, message)
        if guarded(refusal, self._deliver, self._on_frame, messages[-1]):
            self.answered += 1
            self._last_frame = time.monotonic()
        self._on_handled(len(messages))

    def _deliver(self, receiver: OnFrame, message: Any) -> None:
        receiver(message.header, self._decoder.picture(message))

    def _count(self, stamps: list[float]) -> None:
        """A full queue has overflowed. Its stamps give the period, and so the number lost."""
        self.sent += len(stamps)
        if len(stamps) == QUEUE and self._last_stamp:
            gaps = sorted(later - earlier for earlier, later in itertools.pairwise(stamps))
            period, waited = gaps[len(gaps) // 2], stamps[0] - self._last_stamp
            if period > 0 and 0 < waited < self.silent_for + WARN_EVERY_SECONDS:
                self.sent += max(round(waited / period) - 1, 0)
        self._last_stamp = stamps[-1]

    def _warn_of_silence(self) -> None:
        if min(self.silent_for, time.monotonic() - self._last_warning) > WARN_EVERY_SECONDS:
            self._last_warning = time.monotonic()
            cause = self._likely_cause()
            logger.warning("no frames on %s for %.0f s: %s", self.topic, self.silent_for, cause)

    def _likely_cause(self) -> str:
        if publishers := self._node.get_publishers_info_by_topic(self.topic):
            if not self._compressed and publishers[0].topic_type.endswith("/CompressedImage"):
                return "it is compressed; name the base topic, and set image_transport:=compressed"
            return "it has a publisher, which sends nothing usable"
        if self._compressed and self._node.count_publishers(self.base_topic):
            return f"only {self.base_topic} is published; set image_transport:=raw"
        if self._node.count_publishers(f"{self.topic}/compressed"):
            return f"only {self.topic}/compressed is published; set image_transport:=compressed"
        return "nothing publishes it; start the camera, or point `image` at its topic"
