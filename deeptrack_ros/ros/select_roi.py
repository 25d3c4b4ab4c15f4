"""The `select_roi` node: a window on the live image, in which the user drags a box."""

import secrets
import time

from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from deeptrack_ros.boxes import describe
from deeptrack_ros.media.box_window import REDRAW_SECONDS, BoxWindow
from deeptrack_ros.ros import process
from deeptrack_ros.ros.camera import Camera
from deeptrack_ros.ros.messages import detection_of_box
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.settings import CameraSettings
from deeptrack_ros.ros.wiring import Wiring, wall_timer
from deeptrack_ros.types import Box, Picture

NAME = "select_roi"


class SelectRoi(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__(NAME)
        settings = self.declare_settings(CameraSettings)
        self.refuse_other_parameters()
        self._last_drawn = 0.0
        self.window = BoxWindow(f"{NAME}: drag a box around the target; Shift adds one", self._send)
        self._output = self.create_publisher(Detection2D, "deeptrack/init_detection", 10)
        camera = Camera(Wiring(self), settings.image_transport, self._show)
        self.window.say(f"Waiting for {camera.topic}")
        wall_timer(self, REDRAW_SECONDS / 2, self.window.update)

    def _show(self, header: Header, picture: Picture) -> None:
        if time.monotonic() - self._last_drawn >= REDRAW_SECONDS:
            self._last_drawn = time.monotonic()
            self.window.show(picture.decode())
            self._header = header

    def _send(self, box: Box, adds: bool) -> None:
        id = f"box_{secrets.token_hex(2)}" if adds else ""  # A known id would move that target.
        self._output.publish(detection_of_box(box, self._header, id))
        if self._output.get_subscription_count():
            self.get_logger().info(f"sent box {describe(box)}")
        else:
            self.get_logger().warning(f"no tracker listens on {self._output.topic_name}")


def _select(running: process.Process) -> None:
    node = SelectRoi()
    running.spin(node, until=lambda: node.window.closed)


def main() -> int:
    return process.run(NAME, _select)
