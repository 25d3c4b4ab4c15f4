"""Draws a region of a generated scene as a camera would see it, with its labels."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from deeptrack_ros.trackers.fusion.windows import tone_curve
from deeptrack_ros.types import Array, Box
from training.corpus import Photo

TARGET, DISTRACTOR, OCCLUDER = "target", "distractor", "occluder"
_LEVELS = np.arange(256, dtype=np.float32)[:, None]
_GRAIN = np.random.default_rng(0).normal(0, 1, (400, 400, 3)).astype(np.float32)


class Actor(NamedTuple):
    sprite: Array
    box: Box
    role: str


class Scene(NamedTuple):
    """Sprites over a photograph, in that photograph's pixels. Later actors stand in front."""

    backdrop: Photo
    actors: list[Actor]
    target_in_backdrop: bool = False
    roll: float = 0.0
    """Of the backdrop, about its box's centre."""
    border: int = cv2.BORDER_REFLECT
    edges: Box | None = None
    """The camera's frame, where it cuts the scene."""

    @property
    def backdrop_box(self) -> Box:
        box, turn = self.backdrop.box, np.array([math.cos(self.roll), math.sin(self.roll)])
        return Box.around(box.centre, np.hypot(box.size * turn[0], box.size[::-1] * turn[1]))

    @property
    def target_box(self) -> Box:
        return next((a.box for a in self.actors if a.role == TARGET), self.backdrop_box)


class Label(NamedTuple):
    box: Box
    visibility: float
    role: str


class Camera(NamedTuple):
    """What stays the same through an episode."""

    colours: Array | None
    resolution: float
    """As a share of the rendering's: a small target is blown up."""
    grain: float


class Rendering(NamedTuple):
    image: Array
    mask: Array
    """The target's visible pixels, as 1."""
    labels: list[Label]


def render(scene: Scene, region: Box, size: tuple[int, int]) -> Rendering:
    zoom_x, zoom_y = size[0] / region.w, size[1] / region.h

    def placed(box: Box) -> Box:
        return Box(
            (box.x - region.x) * zoom_x, (box.y - region.y) * zoom_y, box.w * zoom_x, box.h * zoom_y
        )

    turn = cv2.getRotationMatrix2D(scene.backdrop.box.centre - 0.5, math.degrees(scene.roll), 1)
    turn[:, 2] += 0.5 - region.x, 0.5 - region.y
    placing = turn * [[zoom_x], [zoom_y]] - [0, 0, 0.5]
    image = cv2.warpAffine(scene.backdrop.image, placing, size, borderMode=scene.border)
    owners = np.zeros(size[::-1], np.uint8)
    drawn = []
    if scene.target_in_backdrop:
        box = placed(scene.backdrop_box)
        if scene.backdrop.mask is None:
            cv2.ellipse(owners, (tuple(box.centre - 0.5), tuple(box.size * 1.08), 0), 1, -1)
        else:
            owners = np.uint8(cv2.warpAffine(scene.backdrop.mask, placing, size) > 127)
        drawn.append((box, cv2.countNonZero(owners), TARGET))
    for actor in scene.actors:
        box = Box(*map(round, placed(actor.box)))
        drawn.append((box, _paste(image, owners, actor.sprite, box, len(drawn) + 1), actor.role))

    frame = placed(scene.edges) if scene.edges else None
    if frame:
        outside = np.ones_like(owners)
        outside[_slices(Box(*map(round, frame)))] = 0
        cv2.copyTo(
            np.full_like(image, 0) + np.uint8(scene.backdrop.image[::16, ::16].mean((0, 1))),
            outside,
            image,
        )
        owners[outside > 0] = 0
    seen = cv2.calcHist([owners], [0], None, [32], [0, 32]).ravel()
    labels, mask = [], np.zeros_like(owners)
    for number, (box, area, role) in enumerate(drawn, 1):
        if role == TARGET:
            mask = np.uint8(owners == number)
        if role != OCCLUDER and seen[number]:
            labels.append(Label(_clipped(box, frame) if frame else box, seen[number] / area, role))
    return Rendering(image, mask, labels)


def filmed(
    image: Array, mean_colour: Array, camera: Camera, random: Random, change: float
) -> Array:
    """With blur, noise and light that differ by `change`, and then the tracker's tone curve."""
    size = image.shape[1::-1]
    if camera.colours is not None:
        image, mean_colour = cv2.transform(image, camera.colours), camera.colours @ mean_colour
    if random.random() < 0.12:
        reach, angle = random.uniform(1, 5), random.uniform(0, math.pi)
        step = np.rint(reach * np.array([math.cos(angle), math.sin(angle)])).astype(int)
        streak = cv2.line(np.zeros((11, 11), np.float32), tuple(5 - step), tuple(5 + step), 1)
        image = cv2.filter2D(image, -1, streak / streak.sum())
    resolution = camera.resolution * math.exp(random.gauss(0, 0.25 * change))
    if resolution < 0.9:
        small = [max(4, round(side * resolution)) for side in size]
        image = cv2.resize(cv2.GaussianBlur(image, (0, 0), 0.35 / resolution), small)
    if camera.grain:
        y, x = random.randrange(200), random.randrange(200)
        grain = _GRAIN[y : y + len(image), x : x + image.shape[1]]
        image = cv2.addWeighted(image, 1, grain, camera.grain, 0, dtype=cv2.CV_8U)
    image = cv2.resize(image, size)

    exposure = random.choice((0.15, 2, 3, 3)) if random.random() < 0.1 * change + 0.02 else 1
    cast = (
        random.choice((0.03, 0.03, 0.2)) * change
        if camera.colours is None or camera.colours.std(0).any()
        else 0
    )
    gains = exposure * np.exp([random.gauss(0, cast) for _ in range(3)])
    gamma = math.exp(random.gauss(0, 0.1 * change))
    response = np.minimum(255 * (_LEVELS / 255) ** gamma * gains, 255).astype(int)
    # A frame's mean also moves with what comes into view, and rises less once it saturates.
    means = np.minimum(255 * (np.maximum(mean_colour, 0) / 255) ** gamma * gains, 225)
    means *= np.exp(
        random.gauss(0, 0.2 * change)
        + np.array([random.gauss(0, cast and 0.04 * change) for _ in range(3)])
    )
    return cv2.LUT(image, np.take_along_axis(tone_curve(means)[:, 0], response, 0)[:, None])


def _paste(image: Array, owners: Array, sprite: Array, box: Box, number: int) -> int:
    """Returns the sprite's area, in sight or not."""
    area = _slices(box)
    if min(box.w, box.h) < 1 or not image[area].size:
        return 0
    sprite = cv2.resize(sprite, (box.w, box.h))
    whole = np.count_nonzero(sprite[..., 3] > 127)
    height, width = image[area].shape[:2]
    sprite = sprite[max(0, -box.y) :, max(0, -box.x) :][:height, :width]
    alpha = sprite[..., 3] * np.float32(1 / 255)
    image[area] = cv2.blendLinear(
        cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR), image[area], alpha, 1 - alpha
    )
    owners[area][alpha > 0.5] = number
    return whole


def _slices(box: Box) -> tuple[slice, slice]:
    return slice(max(0, box.y), max(0, box.y + box.h)), slice(max(0, box.x), max(0, box.x + box.w))


def _clipped(box: Box, frame: Box) -> Box:
    x, y = max(box.x, frame.x), max(box.y, frame.y)
    right, bottom = min(box.x + box.w, frame.x + frame.w), min(box.y + box.h, frame.y + frame.h)
    return Box(x, y, max(right - x, 1), max(bottom - y, 1))
