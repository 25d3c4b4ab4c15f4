"""Writes frames to a video file."""

from pathlib import Path

import cv2

from deeptrack_ros.errors import InputError
from deeptrack_ros.types import Array

# Codecs that every OpenCV build can write; the PyPI wheels lack H.264.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class VideoWriter:
    """Takes its size from the first frame, and fits later frames to that."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"{path}: a video's name must end in one of {', '.join(CODECS)}")
        self._path, self._rate = path, round(rate, 2)
        self._writer = cv2.VideoWriter()

    def write(self, image: Array) -> None:
        if not self._writer.isOpened():
            self._size = image.shape[1], image.shape[0]
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            if not self._writer.open(str(self._path), codec, self._rate, self._size):
                raise InputError(f"cannot write a video to {self._path}")
        self._writer.write(cv2.resize(image, self._size))

    def close(self) -> None:
        self._writer.release()
