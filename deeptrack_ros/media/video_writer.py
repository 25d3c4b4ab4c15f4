"""Writes frames to a video file."""

from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.files import writing
from deeptrack_ros.types import Array

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
H264 = {"preset": "ultrafast", "crf": "23"}
TICK = Fraction(1, 90000)
# In seconds. A longer step between two frames is a jump of the clock, and is not played.
LONGEST_PAUSE = 10.0
# FFmpeg's code for BT.601, which OpenCV converts to. A player guesses BT.709 from 720p up.
BT601 = 6


class VideoWriter:
    """H.264. Takes its size from the first frame, and fits later frames to that."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CONTAINERS:
            raise InputError(f"{path}: a video's name must end in one of {', '.join(CONTAINERS)}")
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._container = CONTAINERS[path.suffix.lower()]
        self._tick = 1 / self._rate if self._container == "avi" else TICK
        self._stream: Any = None
        self._failed = False
        self._seconds, self._stamp, self._pts = -1 / rate, np.nan, -1

    def write(self, image: Array, stamp: float = np.nan) -> None:
        """Frames without a stamp follow each other at the video's rate."""
        import av  # Slow to import.

        step, self._stamp = stamp - self._stamp, stamp
        self._seconds += step if 0 < step <= LONGEST_PAUSE else 1 / self._rate
        self._pts = max(round(self._seconds / self._tick), self._pts + 1)
        with writing(self._path, av.FFmpegError):
            if self._stream is None:
                self._open(image)
            if image.shape[1::-1] != self._size:
                image = cv2.resize(image, self._size)
            planes: Array = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts, frame.time_base = self._pts, self._tick
            self._encode(frame)

    def close(self) -> None:
        import av

        if self._stream is not None:
            with writing(self._path, av.FFmpegError), closing(self._file):
                if not self._failed:
                    self._encode(None)

    def _open(self, image: Array) -> None:
        import av

        self._size = tuple(side + side % 2 for side in image.shape[1::-1])  # As 4:2:0 needs.
        self._file = av.open(str(self._path.absolute()), "w", self._container)
        self._stream = self._file.add_stream("libx264", self._rate, options=H264)
        codec = self._stream.codec_context
        codec.width, codec.height = self._size
        codec.pix_fmt, codec.time_base, codec.colorspace = "yuv420p", self._tick, BT601

    def _encode(self, frame: Any) -> None:
        self._failed = True
        for packet in self._stream.encode(frame):
            packet.duration = round(1 / self._rate / self._tick)
            self._file.mux(packet)
        self._failed = False
