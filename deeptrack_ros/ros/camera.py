"""Receives the camera's images, with whatever reliability its publisher offers."""

import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.types import Array

POLL_SECONDS = 0.1
WARN_EVERY_SECONDS = 5.0


def wall_timer(node: Node, seconds: float, callback: Callable[[], None]) -> None:
    """A timer that also runs while simulated time stands still."""
    node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Camera:
    """Calls `on_frame` with the newest image. If that raises InputError, the image is dropped."""

    def __init__(
        self, node: Node, transport: str, on_frame: Callable[[Header, Array], None]
    ) -> None:
        self._node, self._on_frame = node, on_frame
        # Resolved first, because a remapping of `image` would not apply to `image/compressed`.
        self._base_topic = node.resolve_topic_name("image")
        self._compressed = transport == "compressed"
        self.topic = self._base_topic + ("/compressed" if self._compressed else "")
        self._decoder = ImageDecoder()
        self._last_frame = time.monotonic()
        self._subscribe(ReliabilityPolicy.RELIABLE)
        wall_timer(node, POLL_SECONDS, self._watch)

    @property
    def silent_for(self) -> float:
        """Seconds since the last usable frame."""
        return time.monotonic() - self._last_frame

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        self._subscription = self._node.create_subscription(
            CompressedImage if self._compressed else Image,
            self.topic,
            self._on_message,
            # With a depth of one, a newer image replaces the one that waits: no backlog forms.
            QoSProfile(depth=1, reliability=reliability),
        )

    def _on_message(self, message: Image | CompressedImage) -> None:
        try:
            decoder = self._decoder
            frame = decoder.compressed(message.data) if self._compressed else decoder.raw(message)
            self._on_frame(message.header, frame)
        except InputError as error:
            self._node.get_logger().warning(
                f"dropped a frame from {self.topic}: {error}", throttle_duration_sec=1.0
            )
        else:
            self._last_frame = time.monotonic()

    def _watch(self) -> None:
        self._match_reliability()
        if self.silent_for > WARN_EVERY_SECONDS:
            self._node.get_logger().warning(
                f"no frames on {self.topic} for {self.silent_for:.0f} s: {self._likely_cause()}",
                throttle_duration_sec=WARN_EVERY_SECONDS,
            )

    def _match_reliability(self) -> None:
        """Best effort loses large images, but reliable gets none from a best-effort camera."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        best_effort = ReliabilityPolicy.BEST_EFFORT
        wanted = best_effort if best_effort in offered else ReliabilityPolicy.RELIABLE
        if offered and wanted != self._reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)
            self._node.get_logger().info(f"now reading {self.topic} as {wanted.name.lower()}")

    def _likely_cause(self) -> str:
        if publishers := self._node.get_publishers_info_by_topic(self.topic):
            if not self._compressed and publishers[0].topic_type.endswith("/CompressedImage"):
                return "it is compressed; name the base topic, and set image_transport:=compressed"
            return "it has a publisher, which sends nothing usable"
        if self._compressed and self._node.count_publishers(self._base_topic):
            return f"only {self._base_topic} is published; set image_transport:=raw"
        if self._node.count_publishers(f"{self.topic}/compressed"):
            return f"only {self.topic}/compressed is published; set image_transport:=compressed"
        return "nothing publishes it; start the camera, or point `image` at its topic"
