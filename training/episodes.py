"""Generates episodes: one target at its start, at a recent time, and now."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from deeptrack_ros.trackers.fusion.windows import window
from deeptrack_ros.types import Array, Box, frame_size
from training.corpus import Corpus, Photo
from training.rendering import DISTRACTOR, OCCLUDER, TARGET, Actor, Camera, Scene
from training.sprites import SPRITE_SIDE, Cast, colour_change, cut_out, posed, recoloured, turned


class Episode(NamedTuple):
    first: Scene
    recent: Scene
    now: Scene
    camera: Camera


class Director:
    def __init__(self, corpus: Corpus, random: Random) -> None:
        self.random, self.cast, self._clips = random, Cast(corpus, random), corpus.clips
        self._stills = [_shrunk(photo) for photo in corpus.objects + corpus.people[::2]]
        self._frames = [frame for clip in corpus.clips for frame in clip.backgrounds]
        self._pictures = [photo.image for photo in corpus.objects + corpus.people[::3]]

    def episode(self) -> Episode:
        kinds = self.footage, self.crowd, self.things, self.still, self.patch
        return self.random.choices(kinds, (30, 31, 20, 12, 7))[0]()

    def footage(self) -> Episode:
        """A real target in its own frames."""
        random, photos = self.random, self.random.choice(self._clips).photos
        masked = [n for n, photo in enumerate(photos) if photo.mask is not None]
        first, recent = (
            random.choice(masked)
            if masked and random.random() < 0.8
            else random.randrange(len(photos))
            for _ in range(2)
        )
        gap = random.choice((-1, 1)) * random.randint(1, random.choice((2, 4, 8, 30)))
        chosen = [photos[n] for n in (first, recent, min(max(recent + gap, 0), len(photos) - 1))]
        roll = random.gauss(0, 0.06)
        scenes = [Scene(p, [], True, roll, edges=Box(0, 0, *frame_size(p.image))) for p in chosen]
        kin = [cut_out(photos[random.choice(masked)])] if masked else None
        tall = chosen[2].box.h > 1.9 * chosen[2].box.w
        return self._staged(scenes, kin, tall, random.choice((0, 0, 1, 2, 3)), sharp=0.85)

    def crowd(self) -> Episode:
        return self._pasted(self.cast.person(), True, self.random.choice((1, 2, 3, 4, 6)))

    def things(self) -> Episode:
        return self._pasted(self.cast.thing(), False, self.random.choice((1, 1, 2, 3)))

    def still(self) -> Episode:
        """An object in its own photograph, so that no pasted outline gives it away."""
        photo = self.random.choice(self._stills)
        scenes = [
            Scene(self._skewed(photo, change), [], True, border=cv2.BORDER_REPLICATE)
            for change in (1, 0.5, 0.5)
        ]
        return self._staged(scenes, [cut_out(photo)], False, self.random.choice((0, 1, 2)))

    def patch(self) -> Episode:
        """Any textured part of a picture: a user's box need not hold a whole object."""
        random = self.random
        photo = max(
            (self.backdrop(math.exp(random.gauss(0, 0.4))) for _ in range(3)), key=_contrast
        )
        scenes = [Scene(self._skewed(photo, change), [], True) for change in (1, 0.3, 0.3)]
        return self._staged(scenes, None, False, random.choice((0, 0, 1)))

    def _pasted(self, views: list[Array], upright: bool, others: int) -> Episode:
        random = self.random
        first, recent, now = (views * 3)[:3]
        if len(views) == 1:
            recent = now = posed(recent, random, random.uniform(0, 1), upright)
        now = posed(now, random, random.uniform(0.05, 0.7), upright)
        first = turned(first, random) if random.random() < 0.3 else first
        first = posed(first, random, random.uniform(0, 0.8), upright)
        first = recoloured(first, colour_change(random, 0.25))
        first = cv2.flip(first, 1) if random.random() < 0.3 else first

        place = self.backdrop(now.shape[0] / now.shape[1])
        earlier = self._walked(place, random.choice((0.5, 1.5)))
        earlier = self.backdrop(1) if random.random() < 0.5 else earlier
        if random.random() < 0.5:  # A real object is lit as its surroundings are.
            light = _matching_light(now, place, random.uniform(0.4, 1))
            first, recent, now = (recoloured(sprite, light) for sprite in (first, recent, now))
        widening = random.uniform(1, 1.4) if upright else 1
        scenes = []
        for sprite, backdrop in zip(
            (first, recent, now),
            (earlier, self._walked(place, random.choice((0.2, 0.6))), place),
            strict=True,
        ):
            size = frame_size(sprite) * (widening, 1)
            size *= math.sqrt(backdrop.box.size.prod() / size.prod())
            scenes.append(
                Scene(backdrop, [Actor(sprite, Box.around(backdrop.box.centre, size), TARGET)])
            )
        episode = self._staged(scenes, views, upright, others)
        if random.random() < 0.3:
            self._trail(episode[random.randrange(2) : 3])
        return episode

    def _trail(self, scenes: tuple[Scene, ...]) -> None:
        """A shadow, a reflection or a wake goes with the target, and is no part of it."""
        random = self.random
        offset = np.array([random.gauss(0, 0.4), random.uniform(0.3, 0.9)])
        size = np.array([random.uniform(0.9, 1.8), random.uniform(0.3, 1)])
        tint = np.diag([*[random.choice((0, 0, 1, 2.5))] * 3, random.uniform(0.3, 0.9)])
        for scene in scenes:
            sprite, box, _ = next(actor for actor in scene.actors if actor.role == TARGET)
            trail = cv2.blur(cv2.transform(cv2.flip(sprite, 0), tint), (3, 5))
            scene.actors.insert(
                0,
                Actor(trail, Box.around(box.centre + offset * box.size, size * box.size), OCCLUDER),
            )

    def _staged(
        self,
        scenes: list[Scene],
        kin: list[Array] | None,
        upright: bool,
        others: int,
        sharp: float = 0.55,
    ) -> Episode:
        """Adds distractors, occluders, the frame's edge and a camera."""
        random, (first, recent, now) = self.random, scenes
        for _ in range(others):
            sprite = self._distractor(kin, upright)
            spread = random.choice((0.6, 1.5, 2.2)) * np.array([1, 0.25 if upright else 0.8])
            offset = spread * [random.uniform(-1, 1), random.gauss(0, 0.6)]
            zoom = math.exp(random.gauss(0, 0.2))
            front = random.random() < 0.5 + 2 * offset[1]
            self._enter(now, sprite, offset, zoom, front)
            offset = offset + np.array([random.gauss(0, 0.3), random.gauss(0, 0.08)])
            self._enter(recent, sprite, offset, zoom, front and np.abs(offset).max() > 0.4)
        if others and random.random() < 0.5:
            offset = np.array([random.uniform(-1, 1), random.gauss(0, 0.2)])
            self._enter(first, self._distractor(None, upright), offset, 1, abs(offset[0]) > 0.6)
        if random.random() < 0.22:
            self._occlude(recent, now)
        if random.random() < 0.1:
            now = now._replace(edges=self._edges(now.target_box, random.uniform(-0.7, 0.5)))
        if random.random() < 0.05:
            recent = recent._replace(edges=self._edges(recent.target_box, random.uniform(0.1, 0.7)))
        if random.random() < 0.06:  # A target is often chosen as it comes into the image.
            first = first._replace(edges=self._edges(first.target_box, random.uniform(0.1, 0.7)))
        return Episode(first, recent, now, self.camera(sharp))

    def camera(self, sharp: float) -> Camera:
        random = self.random
        colours = colour_change(random, random.choice((0.3, 1))) if random.random() < 0.5 else None
        if random.random() < 0.1:
            colours = np.full((3, 3), 1 / 3)
        resolution = 1.2 if random.random() < sharp else 0.2 * 5 ** math.sqrt(random.random())
        return Camera(colours, resolution, random.choice((0, 0, 1.5, 4)))

    def _distractor(self, kin: list[Array] | None, upright: bool) -> Array:
        random = self.random
        if kin and random.random() < (0.12 if upright else 0.5):
            sprite = (
                self.cast.dressed(kin[:1], keep=0.6)[0]
                if upright
                else recoloured(kin[0], colour_change(random, random.choice((0.3, 1))))
            )
            return posed(sprite, random, 0.8, upright)
        sprite = (
            self.cast.person()
            if random.random() < (0.92 if upright else 0.15)
            else self.cast.thing()
        )[0]
        return posed(sprite, random, 0.8, upright) if random.random() < 0.4 else sprite

    def _enter(self, scene: Scene, sprite: Array, offset: Array, zoom: float, front: bool) -> None:
        """`offset` is in the target's mean sides. Nothing can go behind a backdrop's target."""
        box, size = scene.target_box, frame_size(sprite)
        side = math.sqrt(box.w * box.h)
        size *= zoom * side / math.sqrt(size.prod())
        if not front and scene.target_in_backdrop:
            offset = offset.copy()
            offset[0] = math.copysign(
                max(abs(offset[0]), 0.42 * (box.w + size[0]) / side), offset[0]
            )
        actor = Actor(sprite, Box.around(box.centre + offset * side, size), DISTRACTOR)
        scene.actors.insert(len(scene.actors) if front else 0, actor)

    def _occlude(self, recent: Scene, now: Scene) -> None:
        """A pole, a panel or an object moves over the target."""
        random, kind = self.random, self.random.random()
        sprite = self.cast.thing()[0] if kind > 0.65 else self.cast.panel()
        size = np.array(
            [random.uniform(0.1, 0.8), 5]
            if kind < 0.25
            else [random.uniform(0.8, 3), random.uniform(1, 3)]
        )
        if kind > 0.82:  # Someone who passes close to the camera.
            sprite, size = self.cast.person()[0], np.full(2, random.uniform(1.5, 4))
        side = np.array(random.choice([(1, 0), (-1, 0)] + [(0, 1)] * (kind > 0.25)))
        covered = random.uniform(0.1, 1.4)
        for scene, share in (
            (now, covered),
            (recent, min(covered - random.uniform(0, 0.4), random.uniform(0, 0.6))),
        ):
            box = scene.target_box
            centre = box.centre + side * box.size * (0.5 + size / 2 - share)
            scene.actors.append(Actor(sprite, Box.around(centre, size * box.size), OCCLUDER))

    def _edges(self, box: Box, beyond_centre: float) -> Box:
        side = np.array(self.random.choice([(1, 0), (-1, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]))
        size = window(box).size * 20
        return Box.around(box.centre + side * (beyond_centre * box.size - size / 2), size)

    def backdrop(self, tallness: float) -> Photo:
        random = self.random
        image = random.choice(self._frames if random.random() < 0.4 else self._pictures)
        size = random.uniform(20, 58) * np.array([tallness**-0.5, tallness**0.5])
        centre = frame_size(image) * [random.uniform(0.15, 0.85), random.uniform(0.15, 0.85)]
        return Photo(image, Box.around(centre, size), None)

    def _walked(self, photo: Photo, reach: float) -> Photo:
        step = [self.random.gauss(0, reach), self.random.gauss(0, reach / 2)]
        return photo._replace(box=photo.box.moved(photo.box.size.min() * np.array(step)))

    def _skewed(self, photo: Photo, change: float) -> Photo:
        """The surroundings of the photo's object, from another angle."""
        gauss, box = self.random.gauss, photo.box
        turn = gauss(0, self.random.choice((0.08, 0.3)) * change)
        linear = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        linear += [[gauss(0, 0.1 * change) for _ in range(2)] for _ in range(2)]
        size = np.ceil(window(box, 224).size).astype(int)
        placing = np.c_[linear, size / 2 - 0.5 - linear @ (box.centre - 0.5)]
        image = cv2.warpAffine(photo.image, placing, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        if photo.mask is not None:
            mask = cv2.warpAffine(photo.mask, placing, size.tolist())
            return Photo(image, Box(*cv2.boundingRect(np.uint8(mask > 60))), mask)
        return Photo(image, Box.around(size / 2, np.linalg.norm(linear * box.size, axis=1)), None)


def _shrunk(photo: Photo) -> Photo:
    zoom = min(1.0, 0.85 * SPRITE_SIDE / math.sqrt(photo.box.size.prod()))
    image, mask = (
        cv2.resize(array, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for array in (photo.image, photo.mask)
    )
    return Photo(image, photo.box.scaled(np.full(2, zoom)), mask)


def _matching_light(sprite: Array, place: Photo, share: float) -> Array:
    own, behind = cv2.mean(sprite, sprite[..., 3])[:3], cv2.mean(_inside(place))[:3]
    return np.diag(((np.array(behind) + 8) / (np.array(own) + 8)).clip(0.25, 2) ** share)


def _contrast(photo: Photo) -> float:
    return float(cv2.meanStdDev(_inside(photo))[1].sum())


def _inside(photo: Photo) -> Array:
    x, y, w, h = (max(0, round(value)) for value in photo.box)
    return photo.image[y : y + h + 1, x : x + w + 1]
