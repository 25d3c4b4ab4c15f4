"""Receives one camera's images, counts them, and says why there are none."""

import logging
import time
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from deeptrack_ros.clock import LONGEST_GAP, FrameClock
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.frame_count import FrameCount
from deeptrack_ros.ros.inlet import Inlet
from deeptrack_ros.ros.wiring import Wiring, guarded
from deeptrack_ros.targets.streams import FreezeCheck, OneCamera
from deeptrack_ros.types import Picture

WARN_AFTER_SECONDS = 5.0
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
        clock: FrameClock | None = None,
        has_target: Callable[[], bool] = lambda: False,
    ) -> None:
        self.count = FrameCount()
        self.last_arrival = self._last_frame = self._last_warning = time.monotonic()
        self.busy_seconds = 0.0
        """Spent on images so far."""
        self._node, self._decoder = wiring.node, ImageDecoder()
        self._on_frame, self._on_skipped, self._on_handled = on_frame, on_skipped, on_handled
        # Resolved first, because a remapping of `image` would not apply to `image/compressed`.
        self.base_topic: str = self._node.resolve_topic_name("image")
        self._compressed = transport == "compressed"
        self.topic = self.base_topic + ("/compressed" if self._compressed else "")
        clock = clock or FrameClock()
        self._one_camera = OneCamera(self.topic, clock, has_target)
        self._freeze = FreezeCheck(self.topic, clock)
        kinds = [CompressedImage, Image] if self._compressed else [Image, CompressedImage]
        self._inlet = Inlet(wiring, kinds, self.topic, QUEUE, self._on_messages)
        wiring.every_tick(self._watch)

    @property
    def silent_for(self) -> float:
        """Seconds since the last usable frame."""
        return time.monotonic() - self._last_frame

    def _on_messages(self, messages: list[Any]) -> None:
        began, refusal = time.monotonic(), f"dropped a frame from {self.topic}"
        # A full queue has overflowed, for as long as the node was away from it.
        is_full = len(messages) == QUEUE
        longest_gap = self.silent_for + WARN_AFTER_SECONDS if is_full else LONGEST_GAP
        self.last_arrival = began
        fresh = list(filter(self._is_fresh, messages))
        for message in fresh:
            self.count.note(seconds_of(message.header.stamp), longest_gap)
            receiver = self._on_frame if message is fresh[-1] else self._on_skipped
            if not guarded(refusal, self._deliver, receiver, message):
                self.count.refused += 1
            elif message is fresh[-1]:
                self.count.answered += 1
                self._last_frame = time.monotonic()
        self._on_handled(len(messages))
        self.busy_seconds += time.monotonic() - began

    def _is_fresh(self, message: Any) -> bool:
        if not len(message.data):  # It is no camera's picture, and the decoder will say so.
            return True
        frame_id, stamp = message.header.frame_id, seconds_of(message.header.stamp)
        return self._one_camera.accepts(frame_id, stamp) and self._freeze.is_new(message)

    def _deliver(self, receiver: OnFrame, message: Any) -> None:
        receiver(message.header, self._decoder.picture(message))

    def _watch(self) -> None:
        if min(self.silent_for, time.monotonic() - self._last_warning) > WARN_AFTER_SECONDS:
            self._last_warning = time.monotonic()
            logger.warning("%s", self.silence)
        # Cameras that share a frame_id cannot be told apart by their messages.
        if len(self._inlet.publishers) > 1:
            names = (
                f"{p.node_namespace.rstrip('/')}/{p.node_name}" for p in self._inlet.publishers
            )
            logger.warning(
                "%s has several publishers, %s; give each camera a topic of its own",
                *(self.topic, ", ".join(sorted(names))),
            )

    @property
    def silence(self) -> str:
        """For how long there have been no frames, and the likely cause."""
        return f"no frames on {self.topic} for {self.silent_for:.0f} s: {self._likely_cause()}"

    def _likely_cause(self) -> str:
        if self._node.count_publishers(self.topic):
            return "it has a publisher, but no usable frame arrives"
        if self._compressed and self._node.count_publishers(self.base_topic):
            return f"only {self.base_topic} is published; set image_transport:=raw"
        if self._node.count_publishers(f"{self.topic}/compressed"):
            return f"only {self.topic}/compressed is published; set image_transport:=compressed"
        return "nothing publishes it; start the camera, or point `image` at its topic"
