"""A window on an image, in which the user drags a box."""

import logging
import time
import tkinter
from collections.abc import Callable

import cv2
import numpy as np

from deeptrack_ros.boxes import clip_to_frame
from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.types import Array, Box, Picture, frame_size

LARGEST_VIEW = np.array([960, 720])
REDRAW_SECONDS = 1 / 30
# Anything shorter, in the window's pixels, is a click that slipped.
SHORTEST_DRAG = 4
SHIFT = 0x1

logger = logging.getLogger(__name__)


class BoxWindow:
    """Calls `on_box` with each box, in the image's pixels, and with whether Shift was held."""

    def __init__(self, title: str, on_box: Callable[[Box, bool], None]) -> None:
        self.closed, self._on_box = False, on_box
        self._frame_size: Array | None = None
        self._zoom = 1.0
        self._anchor: Array = np.zeros(2)
        try:
            self._window = tkinter.Tk()
        except tkinter.TclError as error:
            raise DeeptrackError(f"cannot open a window: {error}") from None
        self._window.title(title)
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

    def say(self, text: str) -> None:
        """Shown until the first image."""
        self._canvas.create_text(240, 135, text=text, tags="text")

    def show(self, frame: Array) -> None:
        self._frame_size = frame_size(frame)
        self._zoom = min(1.0, *(LARGEST_VIEW / self._frame_size))
        width, height = np.ceil(self._frame_size * self._zoom).astype(int).tolist()
        pixels = cv2.imencode(".ppm", cv2.resize(frame, (width, height)))[1].tobytes()
        self._picture.configure(data=pixels, format="PPM", width=width, height=height)
        self._canvas.configure(width=width, height=height)
        self._canvas.delete("text")

    def update(self) -> None:
        """Deal with the pointer and the keys. Call this often."""
        self._window.update()

    def destroy(self) -> None:
        self._window.destroy()

    def _close(self) -> None:
        self.closed = True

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
            logger.error("%s", error)
        else:
            self._on_box(box, bool(int(event.state) & SHIFT))


def ask_for_box(picture: Callable[[], Picture]) -> Box | None:
    """In whole pixels, on the last picture that was shown. None if the window is closed."""
    boxes: list[Box] = []
    window = BoxWindow("deeptrack: drag a box around the target", lambda box, _: boxes.append(box))
    try:
        shown = None
        while not (boxes or window.closed):
            if (frame := picture().decode()) is shown:
                time.sleep(REDRAW_SECONDS)
            else:
                window.show(shown := frame)
            window.update()
    finally:
        window.destroy()
    return Box(*map(round, boxes[0])) if boxes else None
