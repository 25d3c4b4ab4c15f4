"""Frames from a video, an image folder, a webcam or the demo scene."""

import itertools
import logging
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.media import scene
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.types import Array

DEMO = "demo"
DEFAULT_RATE = 30.0
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
SOURCE_HELP = f"A video, an image folder, a webcam (0 or /dev/video0), or {DEMO!r}."

logger = logging.getLogger(__name__)


class Frame(NamedTuple):
    number: int
    """Its place in the source, from 0."""
    stamp: float
    image: Array


@dataclass(frozen=True)
class Source:
    frames: Iterator[Frame]
    rate: float
    count: int | None
    """None for a live camera. A video's own count can be a little off."""


def open_source(name: str | Path) -> Source:
    path = Path(name).expanduser()
    if name == DEMO:
        images = map(scene.render, range(scene.FRAMES))
        frames = (Frame(n, n / scene.RATE, image) for n, image in enumerate(images))
        return Source(frames, scene.RATE, scene.FRAMES)
    if path.is_dir():
        files = image_files(path)
        return Source(_read_images(files), DEFAULT_RATE, len(files))
    if path.is_file():
        capture = cv2.VideoCapture(str(path))
        return _from_capture(capture, f"{path} is not a video that OpenCV can read", live=False)
    if webcam := re.fullmatch(
        r"(?:/dev/video)?(\d{1,3})", str(path.resolve() if path.exists() else name)
    ):
        capture = cv2.VideoCapture(int(webcam[1]))
        return _from_capture(capture, f"webcam {name} is missing, busy or not readable", live=True)
    raise InputError(f"{path} does not exist")


def image_files(folder: Path) -> list[Path]:
    """A folder's images in natural order, so that 2.png comes before 10.png."""
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in IMAGE_SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise InputError(f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", file.stem.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _read_images(files: list[Path]) -> Iterator[Frame]:
    decoder = ImageDecoder()
    for number, file in enumerate(files):
        try:
            yield Frame(number, number / DEFAULT_RATE, decoder.file(file.read_bytes()))
        except (InputError, OSError) as error:
            if number == 0:  # The user's box was drawn on this one.
                raise InputError(f"cannot read the first image, {file}: {error}") from error
            logger.warning("skipped %s: %s", file, error)


def _from_capture(capture: cv2.VideoCapture, failure: str, live: bool) -> Source:
    if not capture.grab():
        raise InputError(failure)
    sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
    check_image_size(*(round(capture.get(side)) for side in sides))
    rate = capture.get(cv2.CAP_PROP_FPS)
    count = None if live else max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
    return Source(_read_capture(capture, live), rate if 0 < rate < 1000 else DEFAULT_RATE, count)


def _read_capture(capture: cv2.VideoCapture, live: bool) -> Iterator[Frame]:
    start = time.monotonic()
    try:
        for number in itertools.count():
            stamp = time.monotonic() - start if live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            decoded, image = capture.retrieve()
            if decoded:
                yield Frame(number, stamp, image)
            if not capture.grab():
                return
    finally:
        capture.release()
