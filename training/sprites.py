"""Cut-out objects, and the changes of colour and pose that make many from few.

A sprite is a BGRA image that is cropped to its object.
"""

import math
from random import Random

import cv2
import numpy as np

from deeptrack_ros.types import Array
from training.corpus import Corpus, Photo, box_of_mask

SPRITE_SIDE = 56
_GREY = np.tile([0.114, 0.587, 0.299], (3, 1))


def cut_out(photo: Photo) -> Array:
    x, y, w, h = map(int, box_of_mask(photo.mask))
    sprite = np.dstack([array[y : y + h, x : x + w] for array in (photo.image, photo.mask)])
    zoom = min(1.0, SPRITE_SIDE / math.sqrt(w * h))
    size = max(2, round(w * zoom)), max(2, round(h * zoom))
    return cv2.resize(sprite, size, interpolation=cv2.INTER_AREA)


def colour_change(random: Random, strength: float = 1.0) -> Array:
    """A 3x3 matrix that shuffles hues and changes saturation and brightness."""
    hues = np.eye(3)[random.sample(range(3), 3)] if random.random() < strength else np.eye(3)
    saturation = 1 + strength * random.uniform(-0.9, 0.4)
    gains = np.exp([strength * random.gauss(0, 0.08) for _ in range(3)])
    gains *= math.exp(strength * random.uniform(-0.7, 0.3))
    return gains[:, None] * (saturation * hues + (1 - saturation) * _GREY)


def recoloured(sprite: Array, matrix: Array) -> Array:
    full = np.eye(4)
    full[:3, :3] = matrix
    return cv2.transform(sprite, full)


def posed(sprite: Array, random: Random, change: float, upright: bool) -> Array:
    """Bent, turned and shaded. `change` is near 0 for the next frame, and 1 for much later."""
    height, width = sprite.shape[:2]
    pad = 2 + int((0.15 if upright else 0.35) * max(width, height) * min(1, 0.3 + change))
    xs, ys = np.meshgrid(
        np.linspace(-pad - width / 2, width / 2 + pad, 6),
        np.linspace(-pad - height / 2, height / 2 + pad, 6),
    )
    turn = random.gauss(0, (0.05 if upright else random.choice((0.1, 0.2, 0.6))) * change)
    stretch = math.exp(random.gauss(0, 0.14 * change)) * (
        1 + random.gauss(0, 0.1 * change) * ys / height
    )
    if upright:  # A stride spreads the legs.
        stretch = stretch / (1 + random.uniform(-0.3, 1.6) * change * np.clip(ys / height, 0, 0.5))
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, change, (3, 6, 6))
    bend = noise[:2] * (0.06 * np.array([width, height]))[:, None, None]
    across = (xs * math.cos(turn) + ys * math.sin(turn)) * stretch + bend[0] + width / 2
    down = ys * math.cos(turn) - xs * math.sin(turn) + bend[1] + height / 2
    coarse = np.float32([across, down, np.exp(0.16 * noise[2])]).transpose(1, 2, 0)
    size = width + 2 * pad, height + 2 * pad
    to_coarse = np.diag([5 / size[0], 5 / size[1], 1])[:2]
    across, down, shade = cv2.split(
        cv2.warpAffine(coarse, to_coarse, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    )
    framed = cv2.copyMakeBorder(sprite, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    framed[[0, -1], :, 3] = framed[:, [0, -1], 3] = 0
    bent = cv2.remap(framed, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    x, y, w, h = cv2.boundingRect(np.uint8(bent[..., 3] > 100))
    if min(w, h) < 3:
        return sprite
    bent, shade = bent[y : y + h, x : x + w], shade[y : y + h, x : x + w]
    return cv2.multiply(bent, cv2.merge([shade] * 3 + [np.ones_like(shade)]), dtype=cv2.CV_8U)


def turned(sprite: Array, random: Random) -> Array:
    """As if from another side: a vertical slice of its surface is spread over its whole width."""
    height, width = sprite.shape[:2]
    solid = sprite[..., 3] > 127
    left, right = solid.argmax(1)[:, None], width - 1 - solid[:, ::-1].argmax(1)[:, None]
    share = random.uniform(0.25, 0.9)
    start = left + (right - left) * random.uniform(0, 1 - share)
    across = np.float32(start + share * (np.arange(width) - left))
    down = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, 1)
    spread = cv2.remap(sprite, across, down, cv2.INTER_LINEAR)
    result = cv2.copyTo(spread, np.uint8(spread[..., 3] > 200), sprite.copy())
    result[..., 3] = sprite[..., 3]
    return result


class Cast:
    """Draws individuals. Each is a list of sprites: its real views, or the only one there is."""

    def __init__(self, corpus: Corpus, random: Random) -> None:
        self._random = random
        self._people = [cut_out(photo) for photo in corpus.people]
        self._objects = [cut_out(photo) for photo in corpus.objects]
        filmed = ([cut_out(p) for p in clip.photos if p.mask is not None] for clip in corpus.clips)
        self._filmed = [views for views in filmed if len(views) > 4]
        self._walkers = [
            views
            for views in self._filmed
            if np.median([len(view) / view.shape[1] for view in views]) > 1.9
        ]
        self._textures = [photo.image for photo in corpus.objects]

    def person(self) -> list[Array]:
        random = self._random
        if random.random() < 0.25:
            return self.dressed(self._views(random.choice(self._walkers)))
        sprite = random.choice(self._people)
        if random.random() < 0.5:
            sprite, other = (
                sprite.copy(),
                cv2.resize(random.choice(self._people), sprite.shape[1::-1]),
            )
            waist = int(len(sprite) * random.uniform(0.42, 0.58))
            sprite[waist:] = other[waist:]
        return self.dressed([sprite])

    def thing(self) -> list[Array]:
        random = self._random
        kind = random.random()
        if kind < 0.3:
            views = self._views(random.choice(self._filmed))
        else:
            views = [random.choice(self._objects)]
        if kind > 0.9:
            views = [self.panel(views[0][..., 3])]
        matrix = colour_change(random, random.choice((0.2, 1)))
        return [recoloured(view, matrix) for view in views]

    def dressed(self, views: list[Array], keep: float = 0.3) -> list[Array]:
        """With other colours above the waist, below it, or both. Street clothes are often dark."""
        random, parts = self._random, []
        kept = random.randrange(2) if random.random() < keep else None
        for part in range(2):
            matrix = colour_change(random) * random.choice((1, 1, 0.6, 0.35))
            parts.append(np.eye(3) if part == kept else matrix)
        waist = random.uniform(0.45, 0.6)
        return [
            np.vstack(
                [
                    recoloured(half, matrix)
                    for half, matrix in zip(
                        np.split(view, [max(1, int(len(view) * waist))]), parts, strict=True
                    )
                ]
            )
            for view in views
        ]

    def panel(self, alpha: Array | None = None) -> Array:
        """A piece of a photograph, as a rectangle or in the shape of `alpha`."""
        random = self._random
        alpha = np.full((64, 64), 255, np.uint8) if alpha is None else alpha
        texture = random.choice(self._textures)
        side = random.randint(4, min(texture.shape[:2]))
        y, x = (random.randint(0, length - side) for length in texture.shape[:2])
        return np.dstack(
            [cv2.resize(texture[y : y + side, x : x + side], alpha.shape[::-1]), alpha]
        )

    def _views(self, views: list[Array]) -> list[Array]:
        """One from any time, then two neighbours."""
        first = self._random.randrange(len(views) - 1)
        return [self._random.choice(views), *views[first : first + 2]]
