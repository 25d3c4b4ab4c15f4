"""Training examples. An episode is a few crops of one target, as the tracker would cut them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from footage import Clip, busy_place
from puppets import Puppet, affine, box_around

from deeptrack_ros.boxes import overlap
from deeptrack_ros.features.crop import crop
from deeptrack_ros.parts.box_network import CONTEXT, SIDE
from deeptrack_ros.types import Array, Box

# After the exact first view come this many rough ones, close in time, then one without the target.
ROUGH = 4
CROPS = ROUGH + 2


class Episode(NamedTuple):
    images: Array
    edges: Array
    """For each crop, the true left, top, right and bottom, in units of its rough box."""


def puppet_episode(clips: list[Clip], random: np.random.Generator) -> Episode:
    puppet = Puppet(clips, random, limbs=random.choice([0, 0, 1, 2, 3, 4]))
    stranger = Puppet(clips, random, limbs=random.integers(2))
    if random.random() < 0.45:
        stranger = puppet.kin(clips, random)
    neighbour = puppet if random.random() < 0.55 else stranger
    clip, number, ground = busy_place(clips, random, tries=2)
    later_pose, errors = random.normal(size=Puppet.POSE), _errors(random)
    later_ground = ground.centre + random.normal(size=2) * ground.w * random.choice([0.1, 1.5])
    crowded, hidden = random.random(2) < (0.55, 0.25)
    beside = _direction(random) * random.uniform(1.0, 2.4)
    habit, liveliness = _habit(random), random.choice([0.15, 0.3, 0.6])

    images, edges = [], []
    for index in range(CROPS):
        pose = later_pose + liveliness * random.normal(size=Puppet.POSE)
        if index == 0:
            pose = 0.6 * random.normal(size=Puppet.POSE)
        parts = puppet.posed(pose)
        truth = _displaced(box_around(parts), habit)
        rough = _displaced(truth, errors[index])
        if index == CROPS - 1:
            parts = stranger.posed(pose) if random.random() < 0.75 else []
        elif index and hidden and random.random() < 0.6:
            parts += stranger.posed(pose[::-1], beside + 0.3 * random.normal(size=2))
        if crowded and (index or random.random() < 0.4):
            parts = neighbour.posed(pose[::-1], -beside + 0.3 * random.normal(size=2)) + parts

        centre = later_ground + 0.15 * ground.w * random.normal(size=2) if index else ground.centre
        frame = clip.frames[min(number + index // 2, len(clip.frames) - 1)]
        zoom = ground.w / 2.5
        image = _cut(frame, Box.around(centre + rough.centre * zoom, rough.size * zoom))
        scale = SIDE / CONTEXT / rough.size
        to_image = affine(scale=scale, shift=SIDE / 2 - 0.5 - rough.centre * scale)
        for part in parts:
            part.paint(image, to_image)
        images.append(image)
        edges.append(_edges_of(truth, rough))
    return Episode(_degraded(images, random), np.array(edges))


def real_episode(clips: list[Clip], random: np.random.Generator) -> Episode:
    clip, other = (clips[index] for index in random.choice(len(clips), 2, replace=False))
    first, later = random.integers(len(clip.labelled), size=2)
    reach = random.choice([2, 4, 15])
    nearby = np.clip(
        later + random.integers(-reach, reach + 1, CROPS - 1), 0, len(clip.labelled) - 1
    )
    habit, errors = _habit(random), _errors(random)
    images, edges = [], []
    for index, number in enumerate(clip.labelled[[first, *nearby]]):
        frame, truth = clip.frames[number], _displaced(Box(*clip.truth[number]), habit)
        rough = _displaced(truth, errors[index])
        if index == CROPS - 1 and random.random() < 0.3:
            elsewhere = random.choice(other.labelled)
            frame, rough = other.frames[elsewhere], Box(*other.truth[elsewhere])
        elif index == CROPS - 1:
            rough = _rival(frame, truth, random)
        images.append(_cut(frame, rough))
        edges.append(_edges_of(truth, rough))
    return _turned(Episode(_degraded(images, random, strength=0.4), np.array(edges)), random)


def _rival(frame: Array, truth: Box, random: np.random.Generator) -> Box:
    """Of a few boxes clear of the target, the one that looks most like it."""
    boxes: list[Box] = []
    count = random.choice([1, 12])
    while len(boxes) < count:
        away = _direction(random) * random.uniform(0.9, 4)
        box = _displaced(truth, np.array([*away, *random.normal(0, 0.15, 2)]))
        if overlap(np.array(box), np.array(truth)) < 0.03:
            boxes.append(box)
    target = crop(frame, truth, 6, 6)
    return min(boxes, key=lambda box: cv2.norm(crop(frame, box, 6, 6), target))


def _habit(random: np.random.Generator) -> Array:
    """People draw boxes tight, loose or off centre. The first box shows which to keep to."""
    return random.normal(0, (0.04, 0.04, 0.1, 0.1)) * random.choice([0.3, 1.3])


def _errors(random: np.random.Generator) -> Array:
    """Shift and log size of each rough box. A tracker's errors last, so the crops share a part."""
    spread = np.array([0.08, 0.08, 0.2, 0.2])
    lasting = spread * random.normal(size=4) * random.choice([0.3, 0.8, 1.5])
    passing = spread * random.normal(size=(CROPS, 4)) * random.choice([0.2, 0.5, 0.9], (CROPS, 1))
    errors = (lasting + passing).clip(-2.5 * spread, 2.5 * spread)
    errors[0] = 0
    return errors


def _direction(random: np.random.Generator) -> Array:
    angle = random.uniform(0, 2 * math.pi)
    return np.array([math.cos(angle), math.sin(angle)])


def _displaced(box: Box, error: Array) -> Box:
    return Box.around(box.centre + error[:2] * box.size, box.size * np.exp(error[2:]))


def _cut(frame: Array, rough: Box) -> Array:
    return crop(frame, Box.around(rough.centre, rough.size * CONTEXT), SIDE, SIDE)


def _edges_of(truth: Box, rough: Box) -> Array:
    corners = np.array([truth.centre - truth.size / 2, truth.centre + truth.size / 2])
    return ((corners - rough.centre) / rough.size).ravel()


def _turned(episode: Episode, random: np.random.Generator) -> Episode:
    """Mirror, transpose and recolour a whole episode, to make more of the few real targets."""
    images, edges = episode
    if random.random() < 0.5:
        images, edges = images[:, :, ::-1], edges[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
    if random.random() < 0.25:
        images, edges = images.transpose(0, 2, 1, 3), edges[:, [1, 0, 3, 2]]
    if random.random() < 0.5:
        images = images[..., random.permutation(3)]
    return Episode(images, edges)


def _degraded(images: list[Array], random: np.random.Generator, strength: float = 1) -> Array:
    """What a camera adds: changing light, low resolution, motion blur, and no colour."""
    grey, soft = random.random(2) < (0.12, 0.5 * strength)
    softness = random.uniform(0.5, 2.0)
    lighting = np.zeros(4)
    result = []
    for index, image in enumerate(images):
        drift = 1.0 if index < 2 else 0.25
        lighting = lighting + drift * strength * random.normal(0, (0.2, 0.04, 0.04, 0.04))
        mixing = np.full((3, 3), 1 / 3) if grey else np.diag(np.exp(lighting[1:]))
        image = cv2.transform(image, mixing * math.exp(lighting[0]))
        if soft:
            image = cv2.GaussianBlur(image, (7, 7), softness * random.uniform(0.6, 1.4))
        if random.random() < 0.1 * strength:
            image = cv2.blur(image, random.integers(1, 6, 2) * 2 - 1)
        result.append(image)
    return np.array(result)
