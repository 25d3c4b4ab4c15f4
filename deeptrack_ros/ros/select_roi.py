"""The `select_roi` node: a window on the live image, in which the user drags a box."""

import secrets
import time
import tkinter

import cv2
import numpy as np
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from deeptrack_ros.boxes import clip_to_frame, describe
from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.ros import process
from deeptrack_ros.ros.camera import Camera
from deeptrack_ros.ros.messages import detection_of_box
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.settings import CameraSettings
from deeptrack_ros.ros.wiring import Wiring, wall_timer
from deeptrack_ros.types import Array, Box, Picture

NAME = "select_roi"
LARGEST_VIEW = np.array([960, 720])
REDRAW_SECONDS = 1 / 30
# Anything shorter, in the window's pixels, is a click that slipped.
SHORTEST_DRAG = 4
SHIFT = 0x1


class SelectRoi(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__(NAME)
        settings = self.declare_settings(CameraSettings)
        self.refuse_other_parameters()
        self.closed = False
        self._frame_size: Array | None = None
        self._zoom = 1.0
        self._anchor: Array = np.zeros(2)
        self._last_drawn = 0.0
        self._open_window()
        self._output = self.create_publisher(Detection2D, "deeptrack/init_detection", 10)
        camera = Camera(Wiring(self), settings.image_transport, self._show)
        self._canvas.create_text(240, 135, text=f"Waiting for {camera.topic}", tags="waiting")
        wall_timer(self, REDRAW_SECONDS / 2, self._window.update)

    def _open_window(self) -> None:
        try:
            self._window = tkinter.Tk()
        except tkinter.TclError as error:
            raise DeeptrackError(f"cannot open a window: {error}") from None
        self._window.title("select_roi: drag a box around the target; Shift adds one")
        self._window.resizable(False, False)
        self._window.protocol("WM_DELETE_WINDOW", self._close)
        self._window.bind("<Escape>", lambda event: self._close())
        canvas = self._canvas = tkinter.Canvas(width=480, height=270, highlightthickness=0)
        canvas.pack()
        self._picture = tkinter.PhotoImage()
        canvas.create_image(0, 0, image=self._picture, anchor="nw")
        canvas.bind("<ButtonPress-1>", self._on_press)
        canvas.bind("<B1-Motion>", self._on_drag)
        canvas.bind("<ButtonRelease-1>", self._on_release)

    def _close(self) -> None:
        self.closed = True

    def _show(self, header: Header, picture: Picture) -> None:
        if time.monotonic() - self._last_drawn < REDRAW_SECONDS:
            return
        self._last_drawn = time.monotonic()
        frame = picture.decode()
        self._frame_size, self._header = picture.size, header
        self._zoom = min(1.0, *(LARGEST_VIEW / self._frame_size))
        width, height = np.ceil(self._frame_size * self._zoom).astype(int).tolist()
        view = cv2.resize(frame, (width, height))
        pixels = cv2.imencode(".ppm", view)[1].tobytes()
        self._picture.configure(data=pixels, format="PPM", width=width, height=height)
        self._canvas.configure(width=width, height=height)
        self._canvas.delete("waiting")

    def _on_press(self, event: tkinter.Event) -> None:
        self._anchor = np.array([event.x, event.y])

    def _on_drag(self, event: tkinter.Event) -> None:
        x, y = self._anchor.tolist()
        self._canvas.delete("box")
        self._canvas.create_rectangle(x, y, event.x, event.y, outline="#3c3", width=2, tags="box")

    def _on_release(self, event: tkinter.Event) -> None:
        self._canvas.delete("box")
        corner = np.array([event.x, event.y])
        size = np.abs(corner - self._anchor)
        if self._frame_size is None or size.min() < SHORTEST_DRAG:
            return
        dragged = Box.around((corner + self._anchor) / 2 / self._zoom, size / self._zoom)
        try:
            box = clip_to_frame(dragged, self._frame_size)
        except InputError as error:
            self.get_logger().error(str(error))
            return
        # Unique, since a known id would move that target.
        id = f"box_{secrets.token_hex(2)}" if int(event.state) & SHIFT else ""
        self._output.publish(detection_of_box(box, self._header, id))
        if self._output.get_subscription_count():
            self.get_logger().info(f"sent box {describe(box)}")
        else:
            self.get_logger().warning(f"no tracker listens on {self._output.topic_name}")


def _select(running: process.Process) -> None:
    node = SelectRoi()
    running.spin(node, until=lambda: node.closed)


def main() -> int:
    return process.run(NAME, _select)
