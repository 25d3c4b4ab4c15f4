"""Generates the identity network's batches: several views of each of many individuals."""

from collections.abc import Iterator

import cv2
import numpy as np

from deeptrack_ros.trackers.fusion.windows import PORTRAIT_SIZE, portrait
from deeptrack_ros.types import Array, Box
from training.episodes import Director
from training.rendering import DISTRACTOR, TARGET, Actor, Camera, Scene, filmed, render
from training.samples import jittered, mean_colour, pooled
from training.sprites import colour_change, posed, recoloured, turned

GROUPS, GROUP_SIZE, VIEWS = 5, 8, 3


def portrait_batches(director: Director) -> Iterator[dict[str, Array]]:
    """A batch has one camera, so that a camera's marks cannot pass for an individual's."""
    while True:
        camera = director.camera(sharp=0.4)
        views = [view for _ in range(GROUPS) for view in _group(director, camera)]
        yield dict(
            zip(("portraits", "masks"), map(np.stack, zip(*views, strict=True)), strict=True)
        )


def _group(director: Director, camera: Camera) -> Iterator[tuple[Array, Array]]:
    """Individuals who share their backgrounds, and stand in front of one another."""
    random, cast, kind = director.random, director.cast, director.random.random()
    if kind < 0.12:
        for _ in range(GROUP_SIZE):
            scenes = random.choice((director.footage, director.footage, director.patch))()[:VIEWS]
            own = camera._replace(colours=colour_change(random))
            yield from (_portrait(director, s, mean_colour(scenes[0]), own) for s in scenes)
        return
    upright, group = kind < 0.75, []
    while len(group) < GROUP_SIZE:
        if not group or random.random() < 0.75:
            group.append(cast.person() if upright else cast.thing())
        elif upright:
            group.append(cast.dressed(group[-1], keep=0.6))
        else:
            matrix = colour_change(random)
            group.append([recoloured(view, matrix) for view in group[-1]])
    places = [director.backdrop(2.6 if upright else 1) for _ in range(4)]
    colour = np.full(3, random.uniform(70, 140))
    for views in group:
        for number in range(VIEWS):
            sprite, place = views[number % len(views)], random.choice(places)
            sprite = turned(sprite, random) if random.random() < 0.5 * upright + 0.15 else sprite
            sprite = posed(sprite, random, random.uniform(0.2, 1), upright)
            sprite = recoloured(
                sprite,
                colour_change(random, 0.12)
                if random.random() < 0.05
                else np.eye(3) * random.lognormvariate(0, 0.15),
            )
            sprite = cv2.flip(sprite, 1) if random.random() < 0.5 else sprite
            size = place.box.size * (random.uniform(0.7, 1) if upright else 1, 1)
            actors = [Actor(sprite, Box.around(place.box.centre, size), TARGET)]
            for _ in range(random.choice((0, 0, 1, 1, 2))):
                offset = np.array([random.uniform(-1, 1), random.gauss(0, 0.12)])
                other = Actor(
                    random.choice(group)[0], place.box.moved(offset * place.box.size), DISTRACTOR
                )
                actors.insert(
                    len(actors) if abs(offset[0]) > 0.45 and random.random() < 0.5 else 0, other
                )
            yield _portrait(director, Scene(place, actors), colour, camera)


def _portrait(
    director: Director, scene: Scene, colour: Array, camera: Camera
) -> tuple[Array, Array]:
    random = director.random
    box = jittered(scene.target_box, random, 0.045, 0.07)
    if random.random() < 0.4:
        box = Box.around(box.centre, box.size * (random.uniform(1, 1.3), 1))
    image, mask, _ = render(scene, portrait(box), PORTRAIT_SIZE)
    return filmed(image, colour, camera, random, 0.7), pooled(mask, 2)
