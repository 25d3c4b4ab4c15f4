"""Generated footage of any size, for timing. No tracker was tuned on it."""

import math

import cv2
import numpy as np

from deeptrack_ros.types import Array, Box

# Frames in which a target goes once round its circle, and that circle's radius in target sizes.
PERIOD, RADIUS = 60, 0.6
# Each target turns and stretches as it goes, so that its look keeps changing.
TURN_DEGREES, STRETCH = 12, 0.12


class Clip:
    """Patterned targets, in a grid, that circle over a textured background. It loops."""

    def __init__(self, width: int, height: int, side: int, count: int = 1) -> None:
        random = np.random.default_rng(11)
        self._backdrop = _blotches(random, width, height, max(side, 24) // 2, (60, 170))
        self._sprites = [_blotches(random, side, side, side // 5, (0, 256)) for _ in range(count)]
        columns = math.ceil(math.sqrt(count))
        grid = np.array([columns, math.ceil(count / columns)])
        places = np.array([(n % columns, n // columns) for n in range(count)]) + 0.5
        self._homes, self._side = places / grid * (width, height), side
        self._radius = min(RADIUS * side, ((width, height) / grid - side).min() / 3)

    def boxes(self, number: int) -> list[Box]:
        angles = 2 * math.pi * number / PERIOD + np.arange(len(self._homes))
        centres = self._homes + self._radius * np.c_[np.cos(angles), np.sin(angles)]
        sizes = self._side * np.exp(STRETCH * np.sin(2 * angles)[:, None] * (1, -1))
        return [Box.around(*pair) for pair in zip(centres, sizes, strict=True)]

    def render(self, number: int) -> Array:
        image = self._backdrop.copy()
        degrees = TURN_DEGREES * math.sin(6 * math.pi * number / PERIOD)
        for sprite, box in zip(self._sprites, self.boxes(number), strict=True):
            turn = cv2.getRotationMatrix2D((self._side / 2, self._side / 2), degrees, 1)
            placing = turn * (box.size / self._side)[:, None]
            placing[:, 2] += box[:2]
            size, flags = image.shape[1::-1], cv2.INTER_LINEAR
            cv2.warpAffine(sprite, placing, size, image, flags, cv2.BORDER_TRANSPARENT)
        return image


def _blotches(
    random: np.random.Generator, width: int, height: int, cell: int, levels: tuple[int, int]
) -> Array:
    cells = random.integers(*levels, (height // cell + 1, width // cell + 1, 3), np.uint8)
    return cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)
