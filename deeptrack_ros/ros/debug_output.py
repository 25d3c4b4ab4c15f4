"""Draws the debug image in a thread of its own, so that it never holds up a detection."""

from concurrent.futures import Future, ThreadPoolExecutor

from std_msgs.msg import Header

from deeptrack_ros.media.drawing import draw_answer
from deeptrack_ros.ros.image_output import ImageOutput
from deeptrack_ros.ros.wiring import Wiring, guarded
from deeptrack_ros.targets.session import Answer

# rclpy holds Python's lock while it sends an image, for longer the larger it is.
WIDEST = 960


class DebugOutput:
    def __init__(self, wiring: Wiring) -> None:
        self.topic: str = wiring.node.resolve_topic_name("~/debug_image")
        self.zoom = 1.0
        """The debug image's size over the camera's."""
        self._output = ImageOutput(wiring, "~/debug_image", depth=2)
        self._painter = wiring.enter_context(ThreadPoolExecutor(1, "debug"))
        self._last: Future[bool] = Future()

    def publish(self, header: Header, answer: Answer) -> None:
        self.zoom = min(1.0, WIDEST / answer.picture.size[0])
        if self._output.wanted:
            self._last.cancel()  # If it has not begun, a newer frame takes its place.
            self._last = self._painter.submit(guarded, "no debug image", self._draw, header, answer)

    def _draw(self, header: Header, answer: Answer) -> None:
        self._output.publish(header, draw_answer(answer, WIDEST))
