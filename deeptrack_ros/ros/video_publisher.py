"""The `video_publisher` node: plays a video, an image folder, a webcam or the demo scene."""

import time
from collections.abc import Callable
from typing import Any

from std_msgs.msg import Header

from deeptrack_ros.media.footage import Frame
from deeptrack_ros.media.losses import Losses
from deeptrack_ros.media.sources import open_source
from deeptrack_ros.ros import process
from deeptrack_ros.ros.image_output import ImageOutput
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.settings import PublisherSettings
from deeptrack_ros.ros.wiring import Wiring, wall_timer

NAME = "video_publisher"
# Time for the far end to learn of a new match, and for the last frame to arrive.
SETTLE_SECONDS = 0.5


class VideoPublisher(ConfiguredNode):
    """Waits for a subscriber, since a box that is given in advance belongs to the first frame."""

    def __init__(
        self, on_publish: Callable[[Frame, Header], None] | None = None, **options: Any
    ) -> None:
        super().__init__(NAME, **options)
        self._settings = self.declare_settings(PublisherSettings)
        self.refuse_other_parameters()
        self._on_publish = on_publish
        self._source = open_source(self._settings.input)
        self.rate = self._settings.rate or self._source.rate
        self._upcoming = self._read()
        self._output = ImageOutput(Wiring(self), "image", depth=5)
        self._playing = False
        self._last_event = time.monotonic()
        wall_timer(self, 1 / self.rate, self._tick)
        self.get_logger().info(f"{self._settings.input} plays once `image` has a subscriber")

    @property
    def finished(self) -> bool:
        return self._upcoming is None and self._settled

    @property
    def losses(self) -> Losses:
        return self._source.losses

    @property
    def _settled(self) -> bool:
        return time.monotonic() - self._last_event > SETTLE_SECONDS

    def _tick(self) -> None:
        if not self._playing:
            if not self._output.wanted:
                self._last_event = time.monotonic()
            self._playing = self._settled
        elif self._upcoming is not None:
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.frame_id)
            self._output.publish(header, self._upcoming.image)
            if self._on_publish:
                self._on_publish(self._upcoming, header)
            self._last_event = time.monotonic()
            self._upcoming = self._read()

    def _read(self) -> Frame | None:
        frame = next(self._source.frames, None)
        if frame is None and self._settings.loop:
            self._source = open_source(self._settings.input)
            frame = next(self._source.frames, None)
        return frame


def _play(running: process.Process) -> None:
    node = VideoPublisher()
    running.spin(node, until=lambda: node.finished)
    if node.finished:
        node.losses.check()


def main() -> int:
    return process.run(NAME, _play)
