"""The debug image: box, mask, distractors, particles, response map, score, state and time taken."""

import cv2
import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.targets.session import Answer
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array, Box, State, frame_size

COLOURS = {State.TRACKING: (80, 220, 60), State.OCCLUDED: (0, 190, 255), State.LOST: (70, 70, 255)}
IDLE_COLOUR = (220, 220, 220)
PARTICLE_COLOUR = (255, 255, 0)
DISTRACTOR_COLOUR = (255, 80, 220)
MASK_OPACITY = 0.4
MOST_PARTICLES_DRAWN = 300
FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_answer(answer: Answer, widest: int | None = None) -> Array:
    """The caption and the response map are the oldest target's."""
    frame = answer.picture.decode()
    size = frame_size(frame)
    zoom = min(1.0, (widest or size[0]) / size[0])
    canvas = cv2.resize(frame, np.maximum(np.rint(size * zoom), 1).astype(int).tolist())
    if not answer.reports:
        _draw_caption(canvas, "idle: waiting for a box", IDLE_COLOUR)
        return canvas
    for report in answer.reports:
        _draw_target(canvas, report, np.full(2, zoom), labelled=len(answer.reports) > 1)
    _, _, estimate, internals = answer.reports[0]
    if internals.response is not None:
        _draw_response(canvas, internals.response)
    caption = f"{estimate.state}  score {estimate.score:.2f}  {answer.seconds * 1000:.1f} ms"
    _draw_caption(canvas, caption, COLOURS[estimate.state])
    return canvas


def _draw_target(canvas: Array, report: Report, zoom: Array, labelled: bool) -> None:
    id, _, estimate, internals = report
    colour, line = COLOURS[estimate.state], max(1, round(canvas.shape[1] / 400))
    if internals.region is not None and not labelled:
        _draw_box(canvas, internals.region.scaled(zoom), IDLE_COLOUR, 1)
        for other in internals.distractors:
            _draw_box(canvas, other.scaled(zoom), DISTRACTOR_COLOUR, line)
    for x, y in (internals.particles[:MOST_PARTICLES_DRAWN] * zoom).round().astype(int).tolist():
        cv2.circle(canvas, (x, y), line // 2, PARTICLE_COLOUR, cv2.FILLED)
    if estimate.state is State.LOST:
        return
    box = estimate.box.scaled(zoom)
    if estimate.visible and internals.mask is not None and internals.region is not None:
        _draw_mask(canvas, box, internals.mask, internals.region.scaled(zoom), colour)
    _draw_box(canvas, box, colour, line + estimate.visible)
    if labelled:
        corner = round(box.x), round(box.y) - 3 * line
        cv2.putText(canvas, ascii(id)[1:-1], corner, FONT, 0.35 * line, colour, line, cv2.LINE_AA)


def _draw_box(canvas: Array, box: Box, colour: tuple[int, int, int], line: int) -> None:
    x, y, w, h = (round(value) for value in box)
    cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, line)


def _draw_mask(canvas: Array, box: Box, mask: Array, region: Box, colour: tuple[int, ...]) -> None:
    x, y = max(0, round(box.x)), max(0, round(box.y))
    inside = canvas[y : round(box.y + box.h), x : round(box.x + box.w)]
    if inside.size:
        height, width = inside.shape[:2]
        part = Box(x - region.x, y - region.y, width, height).scaled(frame_size(mask) / region.size)
        opacity = MASK_OPACITY * crop(mask, part, width, height, fill=(0,))
        inside[:] = cv2.blendLinear(np.full_like(inside, colour), inside, opacity, 1 - opacity)


def _draw_response(canvas: Array, response: Array) -> None:
    """An inset at the bottom right, on a fixed scale so that a weak response looks weak."""
    side = max(1, min(canvas.shape[:2]) // 4)
    levels = (response.clip(0, 1) * 255).astype(np.uint8)
    heat = cv2.applyColorMap(cv2.resize(levels, (side, side)), cv2.COLORMAP_INFERNO)
    canvas[-side:, -side:] = heat


def _draw_caption(canvas: Array, text: str, colour: tuple[int, int, int]) -> None:
    scale = max(0.35, canvas.shape[1] / 1000)
    line = max(1, round(1.5 * scale))
    (width, height), pad = cv2.getTextSize(text, FONT, scale, line)[0], round(10 * scale)
    canvas[: height + 2 * pad, : width + 2 * pad] //= 4
    cv2.putText(canvas, text, (pad, height + pad), FONT, scale, colour, line, cv2.LINE_AA)
