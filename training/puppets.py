"""Made-up objects with known boxes: textured shapes with limbs, which turn, stretch and swing."""

import copy
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from footage import Clip, busy_place

from deeptrack_ros.features.crop import crop
from deeptrack_ros.types import Array, Box

TEXTURE = 64
_ANGLES = np.linspace(0, 2 * math.pi, 20, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)
_FROM_TEXTURE = np.array([[4 / TEXTURE, 0, -2], [0, 4 / TEXTURE, -2], [0, 0, 1]])


def affine(angle: float = 0, scale: Array | tuple = (1, 1), shift: Array | tuple = (0, 0)) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    (x, y), (dx, dy) = scale, shift
    return np.array([[cos * x, -sin * y, dx], [sin * x, cos * y, dy], [0, 0, 1]])


def apply(matrix: Array, points: Array) -> Array:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


@dataclass(frozen=True)
class Part:
    outline: Array
    texture: Array
    placing: Array
    swing: float
    counted: bool
    """False for what moves with the object but is left out of its box, as a face's neck is."""


@dataclass(frozen=True)
class PosedPart:
    part: Part
    to_world: Array
    texture_slip: Array

    def paint(self, image: Array, to_image: Array) -> None:
        placing, size = to_image @ self.to_world, image.shape[1::-1]
        sampling = (placing @ self.texture_slip @ _FROM_TEXTURE)[:2]
        layer = cv2.warpAffine(self.part.texture, sampling, size, borderMode=cv2.BORDER_REFLECT)
        mask = np.zeros(image.shape[:2], np.uint8)
        corners = (apply(placing, self.part.outline) * 16).astype(np.int32)
        cv2.fillPoly(mask, [corners], 255, cv2.LINE_8, 4)
        alpha = cv2.blur(mask, (3, 3)).astype(np.float32) / 255
        image[:] = cv2.blendLinear(layer, image, alpha, 1 - alpha)


class Puppet:
    """A pose is a vector, so that two nearby vectors give two nearby frames."""

    POSE = 32

    def __init__(self, clips: list[Clip], random: np.random.Generator, limbs: int) -> None:
        texture = _texture(clips, random)
        stretch = math.exp(random.normal(0, 0.3))
        self._shape = affine(scale=(stretch, 1 / stretch))
        self._turn = random.choice([0.05, 0.2, 0.7], p=[0.5, 0.3, 0.2])
        self._squash = random.choice([0.04, 0.15, 0.3])
        self._slip = random.choice([0.03, 0.2, 0.6])
        self.parts = [Part(_outline(random), texture, affine(), 0, True)]
        for _ in range(limbs):
            angle, counted = random.uniform(0, 2 * math.pi), random.random() < 0.6
            size = random.uniform((0.4, 0.15), (1.0, 0.8)) if counted else random.uniform(0.6, 2, 2)
            joint = affine(angle) @ affine(shift=(0.7, 0))
            outline = (_outline(random) + np.array([0.8, 0])) * size
            skin = texture if random.random() < 0.4 else _texture(clips, random)
            limb = Part(outline, skin, joint, random.uniform(0, 0.7), counted)
            self.parts.insert(len(self.parts) if counted and random.random() < 0.5 else 0, limb)

    def kin(self, clips: list[Clip], random: np.random.Generator) -> "Puppet":
        """Another of the same kind: the same build, in other colours or half in another skin."""
        other, body = copy.copy(self), _texture(clips, random)
        tint = np.c_[np.diag(random.uniform(0.5, 1.2, 3)), random.normal(0, 45, 3)]
        recolour, half = (
            random.random() < 0.5,
            random.permutation(2)[np.arange(TEXTURE) * 2 // TEXTURE],
        )

        def changed(texture: Array) -> Array:
            return (
                cv2.transform(texture, tint)
                if recolour
                else np.where(half[:, None, None], body, texture)
            )

        other.parts = [replace(part, texture=changed(part.texture)) for part in self.parts]
        return other

    def posed(self, pose: Array, place: Array | tuple = (0, 0)) -> list[PosedPart]:
        squash = affine(scale=np.exp(self._squash * pose[1:3]))
        body = affine(self._turn * pose[0], shift=place) @ squash @ self._shape
        slip = affine(shift=self._slip * pose[3:5] * (1, 0.4))
        return [
            PosedPart(part, body @ part.placing @ affine(part.swing * swing), slip)
            for part, swing in zip(self.parts, pose[5:], strict=False)
        ]


def box_around(parts: list[PosedPart]) -> Box:
    points = np.concatenate([apply(p.to_world, p.part.outline) for p in parts if p.part.counted])
    return Box(*points.min(0), *np.ptp(points, axis=0))


def _outline(random: np.random.Generator) -> Array:
    """Anything from a lumpy ellipse to a rectangle."""
    power = random.choice([1.6, 2, 3, 6])
    radii = (np.abs(_CIRCLE) ** power).sum(1) ** (-1 / power)
    waves = np.sin(np.outer(_ANGLES, [2, 3, 4, 5]) + random.uniform(0, 6.3, 4))
    return _CIRCLE * (radii * np.exp(waves @ random.normal(0, random.uniform(0, 0.1), 4)))[:, None]


def _texture(clips: list[Clip], random: np.random.Generator) -> Array:
    clip, number, box = busy_place(clips, random, tries=4)
    texture = crop(clip.frames[number], Box.around(box.centre, box.size * 1.6), TEXTURE, TEXTURE)
    if random.random() < 0.4:
        tint = np.c_[np.eye(3) * random.uniform(0.5, 1.3), random.normal(0, 35, 3)]
        texture = cv2.transform(texture, tint)
    return texture
