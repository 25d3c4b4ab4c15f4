"""What every tracker does around its method: checking input, keeping time, and rescaling."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from deeptrack_ros.boxes import as_box, clear_of, clip_to_frame
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.parts.visibility import Visibility
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.types import Array, Box, Estimate, Internals, State, frame_size

# The error of a well-tracked centre, as a share of the box's side.
CENTRE_ERROR = 0.1


class Tracker(ABC):
    """Follows one target. A method supplies `_start` and `_step`."""

    def __init__(self, settings: TrackerSettings) -> None:
        self.settings = settings
        self._first_size: Array | None = None
        self._zoom = np.ones(2)
        self._internals = Internals(np.empty((0, 2)))

    def init(self, frame: Array, box: Iterable[float], stamp: float | None = None) -> Estimate:
        """Start afresh on `box`, (x, y, w, h). After an InputError the last target is kept."""
        frame = _as_bgr(frame)
        clipped = clip_to_frame(as_box(box), frame_size(frame))
        self._clock = FrameClock(stamp)
        self._first_size, self._zoom = frame_size(frame), np.ones(2)
        self._internals = Internals(np.empty((0, 2)))
        self._random = np.random.default_rng(self.settings.seed)
        self._visibility = Visibility()
        self._taken: list[Box] = []
        self._start(frame, clipped)
        self._last = Estimate(clipped, 1.0, State.TRACKING, np.zeros(2), np.eye(2))
        return self._last

    def update(self, frame: Array, stamp: float | None = None) -> Estimate:
        """Follow the target into the next frame. `stamp` is in seconds."""
        frame, zoom = self._at_first_size(frame)
        seconds, self._zoom = self._clock.advance(stamp), zoom
        if self.has_target:
            self._last = self._step(frame, seconds)
        if (zoom == 1).all():
            return self._last
        return replace(
            self._last,
            box=self._last.box.scaled(zoom),
            velocity=self._last.velocity * zoom,
            covariance=self._last.covariance * np.outer(zoom, zoom),
        )

    def recognises(self, frame: Array, box: Box) -> bool:
        """Whether `box`, such as a detector's, looks like the target. Changes nothing."""
        frame, zoom = self._at_first_size(frame)
        return self._recognises(frame, box.scaled(1 / zoom))

    def avoid(self, boxes: Iterable[Box]) -> None:
        """Say where other targets were in the last frame, so that none is taken for this one."""
        self._taken = [box.scaled(1 / self._zoom) for box in boxes]

    @property
    def has_target(self) -> bool:
        """False before `init`, and after `give_up_after`; from then on every estimate is lost."""
        return self._first_size is not None and not self._visibility.given_up

    @property
    def internals(self) -> Internals:
        """The particles and the response map of the last frame, in that frame's pixels."""
        last = self._internals
        region = last.region and last.region.scaled(self._zoom)
        return Internals(last.particles * self._zoom, last.response, region)

    def warm_up(self) -> None:
        """Pay the libraries' first-call costs now, and not on the first real frame."""
        frame = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
        self.init(frame, (60, 40, 40, 40))
        self.update(frame)
        self._first_size = None

    def _at_first_size(self, frame: Array) -> tuple[Array, Array]:
        """A method sees one resolution for a target's whole life. Returns the frame's zoom too."""
        if self._first_size is None:
            raise InputError("there is no target yet: call init() first")
        frame = _as_bgr(frame)
        zoom = frame_size(frame) / self._first_size
        if (zoom != 1).any():
            frame = cv2.resize(frame, self._first_size.astype(int).tolist())
        return frame, zoom

    def _recognises(self, frame: Array, box: Box) -> bool:
        """A method that keeps no views of its target can go only by place."""
        return not clear_of(box, self._last.box)

    def _report(
        self, box: Box, score: float, velocity: Array, spread: Array, seconds: float
    ) -> Estimate:
        """This frame's estimate. `spread` is the covariance that rival hypotheses add."""
        settings = self.settings
        state = self._visibility.update(score, seconds, settings.lost_after, settings.give_up_after)
        error = box.size * (CENTRE_ERROR + self._visibility.hidden_for)
        return Estimate(box, score, state, velocity, spread + np.diag(error**2))

    @abstractmethod
    def _start(self, frame: Array, box: Box) -> None:
        """Forget everything, and learn the target in `box`."""

    @abstractmethod
    def _step(self, frame: Array, seconds: float) -> Estimate:
        """Follow the target into a frame that is `seconds` after the last."""


def _as_bgr(frame: Array) -> Array:
    if not isinstance(frame, np.ndarray):
        raise InputError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise InputError(f"a frame must have dtype uint8, not {frame.dtype}")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"a frame must be grey, BGR or BGRA, not of shape {frame.shape}")
    check_image_size(frame.shape[1], frame.shape[0])
    if frame.shape[2:] == (3,):
        return frame
    return cv2.cvtColor(
        frame, cv2.COLOR_BGRA2BGR if frame.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR
    )
