"""Frames from a video, an image folder, a webcam or the demo scene."""

import itertools
import re
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from deeptrack_ros.errors import InputError
from deeptrack_ros.files import in_natural_order
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.media import scene
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.footage import DEFAULT_RATE, WHOLE, Frame, Source, Span, usable_rate
from deeptrack_ros.media.image_files import IMAGE_SUFFIXES, is_image
from deeptrack_ros.media.losses import Losses

DEMO = "demo"
SOURCE_HELP = f"A video, an image folder, a webcam (0 or /dev/video0), or {DEMO!r}."


def open_source(name: str | Path, span: Span = WHOLE) -> Source:
    """Damaged frames are left out. Call `losses.check` after the last frame."""
    path, losses = Path(name).expanduser(), Losses(name, "frame")
    if name == DEMO:
        numbers = span.numbers(scene.FRAMES, scene.RATE)
        frames = (Frame(n, n / scene.RATE, scene.render(n)) for n in numbers)
        return Source(frames, scene.RATE, len(numbers), losses)
    if path.is_dir():
        files = image_files(path)
        numbers = span.numbers(len(files), DEFAULT_RATE)
        return Source(_read_images(files, numbers, losses), DEFAULT_RATE, len(numbers), losses)
    if path.is_file():
        from deeptrack_ros.media.video_reader import read_video  # Slow to import.

        return read_video(path, span)
    if webcam := re.fullmatch(
        r"(?:/dev/video)?(\d{1,3})", str(path.resolve() if path.exists() else name)
    ):
        capture = cv2.VideoCapture(int(webcam[1]))
        if not capture.grab():
            raise InputError(f"webcam {name} is missing, busy or not readable")
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        check_image_size(*(round(capture.get(side)) for side in sides))
        rate = usable_rate(capture.get(cv2.CAP_PROP_FPS))
        return Source(_read_webcam(capture, span, losses), rate, None, losses)
    raise InputError(f"{path} does not exist")


def image_files(folder: Path) -> list[Path]:
    """A folder's images, in the order of the numbers in their names."""
    if files := in_natural_order(filter(is_image, folder.iterdir())):
        return files
    raise InputError(f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")


def _read_images(files: list[Path], numbers: range, losses: Losses) -> Iterator[Frame]:
    decoder = ImageDecoder()
    for number in numbers:
        try:
            yield Frame(number, number / DEFAULT_RATE, decoder.file(files[number].read_bytes()))
        except (InputError, OSError) as error:
            if number == numbers[0]:  # The user's box was drawn on this one.
                raise InputError(f"cannot read the first image, {files[number]}: {error}") from None
            losses.skip(files[number], error)


def _read_webcam(capture: cv2.VideoCapture, span: Span, losses: Losses) -> Iterator[Frame]:
    start = time.monotonic()
    try:
        for number in itertools.count():
            if span.is_over(stamp := time.monotonic() - start):
                return
            decoded, image = capture.retrieve()
            if not decoded:
                losses.skip(f"frame {number}", "it cannot be decoded")
            elif not span.is_ahead(stamp):
                yield Frame(number, stamp, image)
            if not capture.grab():
                losses.gap(f"the webcam stopped after {stamp:.1f} s")
                return
    finally:
        capture.release()
