"""The training data in memory: labelled frames of sequences, and stills with masks."""

import pickle
from pathlib import Path
from typing import NamedTuple

import cv2

from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.types import Array, Box

HELD_OUT = frozenset(Path(__file__).with_name("held_out.txt").read_text().split())


class Photo(NamedTuple):
    """An image with one labelled object."""

    image: Array
    box: Box
    mask: Array | None
    """The object's pixels as 255, in an array of the image's size."""


class Clip(NamedTuple):
    """A sequence's target on evenly spread frames, with whole frames to serve as backgrounds."""

    photos: list[Photo]
    backgrounds: list[Array]


class Corpus(NamedTuple):
    clips: list[Clip]
    people: list[Photo]
    objects: list[Photo]


def all_sequences(data: Path) -> list[Sequence]:
    return [*find_sequences(data / "sequences"), *find_sequences(data / "more_sequences")]


def load_corpus(data: Path, cache: Path, everything: bool = False) -> Corpus:
    """Without the held-out sequences, unless `everything` is set."""
    files = [
        file for file in sorted(cache.glob("*.clip")) if everything or file.stem not in HELD_OUT
    ]
    if not files:
        raise SystemExit(f"{cache} holds no clips; run training.prepare first")
    clips = [pickle.loads(file.read_bytes()) for file in files]
    return Corpus(clips, _stills(data / "stills/people"), _stills(data / "stills/objects"))


def box_of_mask(mask: Array) -> Box:
    return Box(*map(float, cv2.boundingRect(mask)))


def _stills(folder: Path) -> list[Photo]:
    photos = []
    for file in sorted(folder.glob("*.jpg")):
        mask = cv2.imread(str(file.with_suffix(".png")), cv2.IMREAD_GRAYSCALE)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        if count > 1:
            # A mask can hold several objects. Specks stay, as they are the largest one's parts.
            areas = stats[:, cv2.CC_STAT_AREA]
            largest = 1 + areas[1:].argmax()
            mask[(labels != largest) & (areas[labels] > 0.15 * areas[largest])] = 0
            photos.append(Photo(cv2.imread(str(file)), box_of_mask(mask), mask))
    return photos
