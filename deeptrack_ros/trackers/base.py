"""What every tracker does around its method: checking input, keeping time, and rescaling."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from deeptrack_ros.boxes import as_box, clip_to_frame
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_image_size
from deeptrack_ros.trackers.settings import TrackerSettings
from deeptrack_ros.trackers.visibility import Visibility
from deeptrack_ros.types import Array, Box, Estimate, Internals, State, frame_size

# The error of a well-tracked centre, as a share of the box's side.
CENTRE_ERROR = 0.1
# In seconds. Older boxes no longer say where anything is.
OLDEST_DETECTION = 3.0


class Tracker(ABC):
    """Follows one target. A method supplies `_start` and `_step`."""

    device_name = "cpu"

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
        self._frame = frame
        self._start(frame, clipped)
        self._last = Estimate(clipped, 1.0, State.TRACKING, np.zeros(2), np.eye(2))
        return self._last

    def update(self, frame: Array, stamp: float | None = None) -> Estimate:
        """Follow the target into the next frame. `stamp` is in seconds."""
        frame, zoom = self._at_first_size(frame)
        seconds, self._zoom = self._clock.advance(stamp), zoom
        self._frame = frame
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

    def correct(self, box: Iterable[float]) -> Estimate:
        """Say where the target really is in the last frame. What was learned of it is kept."""
        self._require_target()
        clipped = clip_to_frame(as_box(box), frame_size(self._frame) * self._zoom)
        own = clipped.scaled(1 / self._zoom)
        self._correct(self._frame, own)
        self._visibility = Visibility()
        self._last = Estimate(own, 1.0, State.TRACKING, np.zeros(2), np.eye(2))
        return replace(self._last, box=clipped)

    def suggest(self, frame: Array, boxes: Iterable[Iterable[float]], age: float = 0.0) -> None:
        """Give a detector's boxes of the target's class, on a frame `age` seconds before the last.

        They are evidence for later frames. They never restart the tracker or erase its memory.
        """
        if not 0 <= age <= OLDEST_DETECTION:
            raise InputError(f"the boxes are {age:g} s old; the limit is {OLDEST_DETECTION:g} s")
        frame, zoom = self._at_first_size(frame)
        whole = frame_size(frame) * zoom
        own = [clip_to_frame(as_box(box), whole).scaled(1 / zoom) for box in boxes]
        if own and self.has_target:
            self._suggest(frame, np.array(own), age)

    def sibling(self) -> "Tracker":
        """A tracker for another target, on the same networks. `init` gives it its own state."""
        return copy.copy(self)

    def run_together(self, updates: Sequence[Callable[[], object]]) -> None:
        """Run several siblings' updates, in whichever way is quickest."""
        for update in updates:
            update()

    @property
    def has_target(self) -> bool:
        """False before `init`, and after `give_up_after`; from then on every estimate is lost."""
        return self._first_size is not None and not self._visibility.given_up

    @property
    def internals(self) -> Internals:
        """The working state of the last frame, in that frame's pixels."""
        last = self._internals
        region = last.region and last.region.scaled(self._zoom)
        others = tuple(box.scaled(self._zoom) for box in last.distractors)
        return Internals(last.particles * self._zoom, last.response, region, last.mask, others)

    def warm_up(self) -> None:
        """Pay the libraries' first-call costs now, and not on the first real frame."""
        frame = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
        self.init(frame, (60, 40, 40, 40))
        self.update(frame)
        self._first_size = None

    def _at_first_size(self, frame: Array) -> tuple[Array, Array]:
        """A method sees one resolution for a target's whole life. Returns the frame's zoom too."""
        first_size, frame = self._require_target(), _as_bgr(frame)
        zoom = frame_size(frame) / first_size
        if (zoom != 1).any():
            frame = cv2.resize(frame, first_size.astype(int).tolist())
        return frame, zoom

    def _require_target(self) -> Array:
        if self._first_size is None:
            raise InputError("there is no target yet: call init() first")
        return self._first_size

    def _correct(self, frame: Array, box: Box) -> None:  # noqa: B027
        """Move whatever the method keeps of the target's place, besides the last estimate."""

    def _suggest(self, frame: Array, boxes: Array, age: float) -> None:  # noqa: B027
        """The papers' methods have no use for a detector."""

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
