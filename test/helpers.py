"""Small footage and a few measures that several test files use."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.media import scene

ROOT = Path(__file__).parents[1]
TRUTH = scene.truth()


@cache
def frame(number):
    """The demo scene at half size."""
    return cv2.resize(scene.render(number), (320, 240), interpolation=cv2.INTER_AREA)


def box(number):
    return TRUTH[number] / 2


def iou(first, second):
    return float(overlap(np.array(first, float), np.array(second, float)))


def follow(tracker, frames, first_box):
    """An estimate for each frame, the first included."""
    frames = iter(frames)
    return [tracker.init(next(frames), first_box), *map(tracker.update, frames)]


def mean_iou(estimates, truth):
    return overlap(np.array([estimate.box for estimate in estimates]), np.array(truth)).mean()


def write_images(folder, numbers, name="{:04d}.jpg", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for index, number in enumerate(numbers, first):
        cv2.imwrite(str(folder / name.format(index)), frame(number))


def write_video(path, count, rate=30):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, (320, 240))
    for number in range(count):
        writer.write(frame(number))
    writer.release()
    return path


def rows_of(numbers):
    return "".join("{:.1f},{:.1f},{:.1f},{:.1f}\n".format(*box(number)) for number in numbers)


def with_robots(*boxes, tints=(0, 0, 0)):
    """The empty scene at half size, with a robot in each box; later ones stand in front."""
    image = frame(270).copy()
    image[:, 160:220] = image[:, 90:150]  # No pillar.
    x, y, w, h = (round(value) for value in TRUTH[60])
    robot, empty = (scene.render(number)[y : y + h, x : x + w] for number in (60, 270))
    outline = (robot != empty).any(2).astype(np.uint8)
    for (x, y, width, height), tint in zip(boxes, tints, strict=False):
        placing = np.array([[width / w, 0, x], [0, height / h, y]])
        layer, mask = (
            cv2.warpAffine(a, placing, (320, 240)) for a in (np.roll(robot, tint, 2), outline)
        )
        cv2.copyTo(layer, mask, image)
    return image
