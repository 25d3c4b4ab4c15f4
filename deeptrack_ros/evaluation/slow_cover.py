"""Slides a panel slowly over a still target, to see if a tracker takes the one for the other."""

from collections.abc import Iterator

import cv2
import numpy as np

from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.media import scene
from deeptrack_ros.types import Array, Box

RATE, LENGTH = 30.0, 290
APPEARS, RESTING, LEFT = 20, slice(110, 170), 200
LAST = slice(LENGTH - 60, LENGTH)
# The panel's size, and so the way that it slides, in target sizes.
PANEL = 1.6
NOISE_LEVELS = 2.0


def labels(box: Box) -> Labels:
    """The target counts as gone while the panel rests on it."""
    truth = np.tile(np.array(box, float), (LENGTH, 1))
    truth[RESTING] = np.nan
    offsets = np.nan_to_num(_offsets(), nan=np.inf)
    return Labels.of(truth, (np.abs(offsets) - (PANEL - 1) / 2).clip(0, 1))


def covered(first: Array, box: Box, stranger: Sequence | None) -> Iterator[Array]:
    other = next(stranger.frames(0, 1)) if stranger else scene.render(0)
    panel = _panel(other, box.size * PANEL)
    random = np.random.default_rng(0)
    # Noise costs more than tracking, so each frame takes another stretch of one supply.
    supply = (NOISE_LEVELS * random.standard_normal(2 * first.size, np.float32)).round()
    supply = supply.astype(np.int8)
    for offset in _offsets():
        frame = first.copy()
        if not np.isnan(offset):
            x, y = box.centre + np.array([offset * box.w, 0]) - np.array(panel.shape[1::-1]) / 2
            placing, size = np.array([[1, 0, x], [0, 1, y]]), frame.shape[1::-1]
            cv2.warpAffine(panel, placing, size, frame, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
        noise = supply[random.integers(first.size) :][: first.size].reshape(first.shape)
        yield cv2.add(frame, noise, dtype=cv2.CV_8U)


def _offsets() -> Array:
    """From the target's centre to the panel's, in target widths; NaN while there is no panel."""
    times, offsets = (APPEARS, RESTING.start, RESTING.stop, LEFT), (-PANEL, 0, 0, PANEL)
    return np.interp(np.arange(LENGTH), times, offsets, np.nan, np.nan)


def _panel(image: Array, size: Array) -> Array:
    """The middle of the image, enlarged only if it is too small."""
    width, height = np.ceil(size).astype(int).tolist()
    zoom = max(1.0, width / image.shape[1], height / image.shape[0])
    image = cv2.resize(image, None, fx=zoom, fy=zoom)
    return cv2.getRectSubPix(image, (width, height), (image.shape[1] / 2, image.shape[0] / 2))
