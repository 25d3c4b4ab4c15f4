"""A generated scene with known truth: a robot grows, passes a pillar, leaves, and comes back."""

from functools import cache

import cv2
import numpy as np

from deeptrack_ros.types import Array, Box

WIDTH, HEIGHT = 640, 480
RATE = 30.0
FRAMES = 450
PILLAR = Box(330, 0, 104, HEIGHT)
ASPECT = 0.75

# Frame, centre x, centre y, height. It leaves on the right, and returns on the left.
_WAYPOINTS = np.array(
    [
        (0, 90, 250, 64),
        (60, 170, 310, 92),
        (110, 260, 330, 104),
        (180, 490, 320, 96),
        (250, 720, 300, 84),
        (290, 720, 300, 84),
        (291, -70, 340, 84),
        (360, 170, 300, 80),
        (FRAMES, 250, 240, 58),
    ],
    float,
)


def render(number: int) -> Array:
    image = _backdrop().copy()
    box, sprite = _true_box(number), _robot()
    zoom = box.h / len(sprite)
    placing = np.array([[zoom, 0, box.x + zoom / 2 - 0.5], [0, zoom, box.y + zoom / 2 - 0.5]])
    layer = cv2.warpAffine(sprite, placing, (WIDTH, HEIGHT))
    shown = layer[..., 3] > 127
    shown[:, int(PILLAR.x) : int(PILLAR.x + PILLAR.w)] = False
    return cv2.copyTo(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), shown.view(np.uint8), image)


def share_in_sight(number: int) -> float:
    """How much of the robot's width is inside the image and clear of the pillar."""
    box = _true_box(number)
    spans = (0, PILLAR.x), (PILLAR.x + PILLAR.w, WIDTH)
    return sum(max(0, min(box.x + box.w, end) - max(box.x, start)) for start, end in spans) / box.w


def truth() -> Array:
    """A box for each frame; NaN where less than half of the robot is in sight."""
    return np.array(
        [_true_box(n) if share_in_sight(n) >= 0.5 else [np.nan] * 4 for n in range(FRAMES)]
    )


def _true_box(number: int) -> Box:
    x, y, height = (np.interp(number, _WAYPOINTS[:, 0], column) for column in _WAYPOINTS.T[1:])
    return Box.around(np.array([x, y + 4 * np.sin(number / 5)]), np.array([ASPECT, 1]) * height)


@cache
def _backdrop() -> Array:
    random = np.random.default_rng(7)
    image = np.full((HEIGHT, WIDTH, 3), (225, 200, 170), np.uint8)
    image[200:] = (95, 135, 105)
    for left in range(-10, WIDTH, 66):
        top, wall = int(random.integers(30, 130)), random.integers(110, 190, 3).tolist()
        cv2.rectangle(image, (left, top), (left + 60, 200), wall, cv2.FILLED)
        for y in range(top + 10, 185, 22):
            for x in range(left + 8, left + 50, 17):
                cv2.rectangle(image, (x, y), (x + 9, y + 12), (90, 75, 60), cv2.FILLED)
    for x, y, radius in random.integers((0, 210, 4), (WIDTH, HEIGHT, 22), (90, 3)).tolist():
        shade = random.integers((50, 90, 60), (130, 170, 150)).tolist()
        cv2.ellipse(image, (x, y), (radius, radius * 2 // 3), 0, 0, 360, shade, cv2.FILLED)
    pillar = image[:, int(PILLAR.x) : int(PILLAR.x + PILLAR.w)]
    pillar[:] = (120 + 55 * np.sin(np.linspace(0.3, 2.9, int(PILLAR.w))))[:, None]
    pillar[::40] = 90
    grain = cv2.GaussianBlur(random.normal(0, 14, image.shape[:2]), (0, 0), 1)
    return (image + grain[..., None]).clip(0, 255).astype(np.uint8)


@cache
def _robot() -> Array:
    """BGRA, filling its box."""
    sprite = np.zeros((128, 96, 4), np.uint8)
    orange, white, dark = (30, 120, 240, 255), (240, 240, 240, 255), (45, 40, 40, 255)
    for corner, opposite, colour in (
        ((40, 36), (56, 50), dark),
        ((20, 0), (76, 40), white),
        ((26, 10), (70, 28), dark),
        ((0, 52), (95, 66), dark),
        ((12, 46), (84, 106), orange),
        ((28, 60), (68, 86), white),
    ):
        cv2.rectangle(sprite, corner, opposite, colour, cv2.FILLED)
    for centre, radius, colour in (
        ((37, 19), 5, (255, 220, 60, 255)),
        ((59, 19), 5, (255, 220, 60, 255)),
        ((48, 73), 8, (50, 40, 200, 255)),
        ((20, 110), 17, dark),
        ((76, 110), 17, dark),
        ((20, 110), 6, white),
        ((76, 110), 6, white),
    ):
        cv2.circle(sprite, centre, radius, colour, cv2.FILLED)
    return cv2.GaussianBlur(sprite, (3, 3), 0)
