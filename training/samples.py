"""Turns episodes into the locator's inputs and labels."""

import math
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np

from deeptrack_ros.boxes import overlap
from deeptrack_ros.features.crop import crop
from deeptrack_ros.trackers.fusion.windows import (
    MASK_STRIDE,
    STRIDE,
    TEMPLATE_SIDE,
    box_plane,
    window,
)
from deeptrack_ros.types import Array, Box
from training.episodes import Director
from training.rendering import DISTRACTOR, TARGET, Camera, Label, Scene, filmed, render

SEARCH_SIDE = 128
BATCH, ECHO_DELAY = 32, 2000
CELLS = SEARCH_SIDE // STRIDE
_CENTRES = (np.arange(CELLS, dtype=np.float32) + 0.5) * STRIDE


def mean_colour(scene: Scene) -> Array:
    return np.array(
        cv2.mean(cv2.resize(scene.backdrop.image, (16, 16), interpolation=cv2.INTER_NEAREST))[:3]
    )


def jittered(box: Box, random: Random, shift: float, zoom: float) -> Box:
    scale = random.gauss(0, zoom)
    size = box.size * [math.exp(scale + random.gauss(0, 0.7 * zoom)) for _ in range(2)]
    return Box.around(box.centre + box.size * [random.gauss(0, shift) for _ in range(2)], size)


def locator_batches(director: Director) -> Iterator[dict[str, Array]]:
    """A scene costs half as much to make as to learn from, so it comes again later, mirrored."""
    waiting: list[dict[str, Array]] = []
    while True:
        samples = [locator_sample(director) for _ in range(BATCH // 2)]
        waiting += map(_mirrored, samples)
        if len(waiting) > ECHO_DELAY:
            samples += [
                waiting.pop(director.random.randrange(len(waiting))) for _ in range(BATCH // 2)
            ]
        yield {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}


def _mirrored(sample: dict[str, Array]) -> dict[str, Array]:
    mirrored = {
        name: np.flip(values, -2 if name in ("templates", "search", "described") else -1)
        for name, values in sample.items()
    }
    described = mirrored["described"] * np.float32([-1, 1, 1, 1, 1]) + np.float32(
        [SEARCH_SIDE, 0, 0, 0, 0]
    )
    return mirrored | {"described": described, "weights": sample["weights"]}


def locator_sample(director: Director) -> dict[str, Array]:
    random = director.random
    first, recent, now, camera = director.episode()
    colour = mean_colour(now)
    start = random.random()
    if start < 0.05:  # The tracker finds its first mask by looking at its first frame.
        first = recent = now
    elif start < 0.3:  # Soon after the start, the first view's background matches as well.
        first, recent = recent, random.choice((recent, now))
    given, change = jittered(first.target_box, random, 0.012, 0.015), 0.1 if start < 0.3 else 1
    templates = [_template(first, given, camera, colour, random, change, start < 0.05)] * 2
    true_size = recent.target_box.size
    if start < 0.3 and recent is now and not now.target_in_backdrop:  # It has stayed behind.
        believed = recent.target_box.moved(random.random() * (given.centre - now.target_box.centre))
    else:
        recent, believed = _mistaken(recent, random)
    if start > 0.05 and random.random() > 0.1:
        templates[1] = _template(
            recent, believed, camera, colour, random, 0.3, False, random.random() < 0.6
        )

    # In use, the window's size comes from the last box, and so shares its error.
    expected = Box.around(now.target_box.centre, now.target_box.size * believed.size / true_size)
    region = window(
        jittered(expected, random, 0, random.choice((0.03, 0.07, 0.1, 0.24))), SEARCH_SIDE
    )
    reach = random.choice((0.1, 0.25, 0.42))
    region = region.moved(region.size * [random.uniform(-reach, reach) for _ in range(2)])
    if random.random() < 0.12:
        now = _without_target(now, director)
    image, mask, labels = render(now, region, (SEARCH_SIDE,) * 2)
    sample = {
        "templates": np.stack([image for image, _ in templates]),
        "planes": np.stack([planes for _, planes in templates]),
        "search": filmed(image, colour, camera, random, 0.3),
        "mask": pooled(mask, MASK_STRIDE),
        # Without a true mask the ellipse teaches little. Real frames hold unlabelled objects.
        "weights": np.float32(
            [
                0.3 if now.target_in_backdrop and now.backdrop.mask is None else 1,
                0.15 if now.target_in_backdrop else 0.6,
            ]
        ),
    }
    return sample | _maps(labels)


def _mistaken(scene: Scene, random: Random) -> tuple[Scene, Box]:
    """The tracker's own kinds of mistake, which the first view must overrule."""
    error = random.choice((0.02, 0.04, 0.06, 0.1, 0.15))
    box, accident = jittered(scene.target_box, random, 0.6 * error, 1.3 * error), random.random()
    others = [actor for actor in scene.actors if actor.role == DISTRACTOR]
    nearest = min(others, key=lambda actor: math.dist(actor.box.centre, box.centre), default=None)
    if nearest and accident < 0.07:  # It has jumped to a neighbour.
        roles = [a._replace(role=TARGET if a is nearest else DISTRACTOR) for a in scene.actors]
        return scene._replace(actors=roles, target_in_backdrop=False), nearest.box
    if nearest and accident < 0.25 and overlap(np.array(box), np.array(nearest.box)):
        pair = np.array([box, nearest.box])  # It has taken a neighbour in.
        low, high = pair[:, :2].min(0), (pair[:, :2] + pair[:, 2:]).max(0)
        share = random.uniform(0.4, 1)
        return scene, Box(*(1 - share) * pair[0] + share * np.r_[low, high - low])
    if 0.72 < accident < 0.78:  # It has stayed with the background that the target is leaving.
        return scene, box.moved(box.size * (random.uniform(-0.8, 0.8), 0))
    if accident > 0.78:  # One side has crept outwards or inwards.
        creep = box.size * random.choice(((1, 0), (0, 1))) * random.uniform(-0.35, 0.6)
        box = Box.around(box.centre + random.choice((-0.5, 0.5)) * creep, box.size + creep)
    return scene, box


def _template(
    scene: Scene,
    box: Box,
    camera: Camera,
    colour: Array,
    random: Random,
    change: float,
    unmasked: bool,
    slipped: bool = False,
) -> tuple[Array, Array]:
    """A mask that has `slipped` fits the box, right or wrong, as a predicted one does."""
    image, mask, _ = render(scene, window(box), (TEMPLATE_SIDE,) * 2)
    if slipped:
        true = scene.target_box
        region = (
            window(true).moved(-np.array(window(box)[:2])).scaled(TEMPLATE_SIDE / window(box).size)
        )
        mask = crop(mask, region, TEMPLATE_SIDE, TEMPLATE_SIDE, fill=(0,))
    inside = box_plane(box)
    pixels = inside if unmasked or random.random() < 0.15 else pooled(mask, STRIDE)
    if random.random() < 0.7:  # A predicted mask is softer than a true one.
        softened = cv2.GaussianBlur(pixels, (3, 3), random.uniform(0.3, 0.7))
        pixels = (softened + inside * np.float32(random.uniform(0, 0.2))) * np.float32(
            random.uniform(0.6, 0.95)
        )
    return filmed(image, colour, camera, random, change), np.stack(
        [inside, pixels.clip(0, 1) * (inside > 0)]
    )


def _without_target(scene: Scene, director: Director) -> Scene:
    scene = scene._replace(actors=[actor for actor in scene.actors if actor.role != TARGET])
    if scene.target_in_backdrop:
        other = director.footage().now.backdrop if director.random.random() < 0.5 else None
        source = other or scene.backdrop
        # Another clip's target where this one stood, or the same frame beside the target.
        away = 0 if other else director.random.choice((-1, 1)) * window(source.box, SEARCH_SIDE).w
        shift = scene.backdrop.box.centre - source.box.centre + (away, 0)
        size = scene.backdrop.image.shape[1::-1]
        image = cv2.warpAffine(
            source.image, np.c_[np.eye(2), shift], size, borderMode=cv2.BORDER_REPLICATE
        )
        scene = scene._replace(
            backdrop=scene.backdrop._replace(image=image), target_in_backdrop=False
        )
    return scene


def pooled(mask: Array, stride: int) -> Array:
    return cv2.resize(
        np.float32(mask), None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA
    )


def _maps(labels: list[Label]) -> dict[str, Array]:
    """Peaks on the target and on every object, and for each cell the object that it describes."""
    target, objects, claim = np.zeros((3, CELLS, CELLS), np.float32)
    described = np.ones((CELLS, CELLS, 5), np.float32)
    for box, visibility, role in labels:
        x, y = box.centre
        if not (0 < x < SEARCH_SIDE and 0 < y < SEARCH_SIDE):
            continue
        across = np.exp(-0.5 * ((_CENTRES - x) / (3 + 0.09 * box.w)) ** 2)
        down = np.exp(-0.5 * ((_CENTRES - y) / (3 + 0.09 * box.h)) ** 2)
        peak = np.outer(down / down.max(), across / across.max()) * min(
            max((visibility - 0.12) / 0.33, 0), 1
        )
        objects = np.maximum(objects, peak)
        if role == TARGET:
            target = peak
        weight = np.sqrt(peak) * (peak > 0.05) * (1 if role == TARGET else 0.4)
        described[weight > claim] = x, y, box.w, box.h, visibility
        claim = np.maximum(claim, weight)
    maps = {"target": target, "objects": objects, "claim": claim, "described": described}
    return {name: np.float32(values) for name, values in maps.items()}
