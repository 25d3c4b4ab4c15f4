"""Takes the target out of sight for a while, to see if a tracker admits it and then recovers."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from deeptrack_ros.evaluation.labels import Labels
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.media import scene
from deeptrack_ros.types import Array, Box, frame_size

KINDS = ("cover", "cut", "hide")
LENGTH = 195
GAP = range(60, 105)
# A tracker gets three frames to notice.
JUDGED_ABSENT = slice(GAP.start + 3, GAP.stop)
AFTERWARDS = slice(GAP.stop, LENGTH)
HIDDEN_MARGIN = 1.5
# Inpainting is slow and its result is smooth, so a large patch is filled at this size.
LARGEST_INPAINTED = 128


def labels(truth: Array) -> Labels:
    truth = truth[:LENGTH].astype(float)
    truth[GAP.start : GAP.stop] = np.nan
    gapped = Labels.of(truth)
    gapped.scored[GAP.start : JUDGED_ABSENT.start] = False
    return gapped


def interrupted(
    frames: Iterator[Array], truth: Array, kind: str, stranger: Sequence | None
) -> Iterator[Array]:
    random = np.random.default_rng(0)
    others = stranger.frames(0, len(GAP)) if stranger else map(scene.render, range(len(GAP)))
    others = itertools.cycle(others)
    for number, frame in enumerate(frames):
        if number not in GAP:
            yield frame
        elif kind == "cover":
            yield random.integers(0, 24, frame.shape, np.uint8)
        elif kind == "cut":
            yield cv2.resize(next(others), frame.shape[1::-1])
        else:
            yield without(frame, Box(*truth[number]))


def without(frame: Array, box: Box) -> Array:
    """The frame with the enlarged box inpainted."""
    frame, mask = frame.copy(), np.zeros(frame.shape[:2], np.uint8)
    mask[_area(box, HIDDEN_MARGIN, frame)] = 255
    around = _area(box, HIDDEN_MARGIN + 0.5, frame)
    patch, hole = frame[around], mask[around]
    if patch.size:
        zoom = min(1.0, LARGEST_INPAINTED / max(hole.shape))
        size = np.ceil(frame_size(patch) * zoom).astype(int).tolist()
        filled = cv2.inpaint(cv2.resize(patch, size), cv2.resize(hole, size), 3, cv2.INPAINT_TELEA)
        patch[hole > 0] = cv2.resize(filled, hole.shape[::-1])[hole > 0]
    return frame


def _area(box: Box, margin: float, frame: Array) -> tuple[slice, slice]:
    corners = box.centre + np.outer([-0.5, 0.5], box.size * margin)
    (left, top), (right, bottom) = np.clip(corners, 0, frame_size(frame)).round().astype(int)
    return slice(top, bottom), slice(left, right)
