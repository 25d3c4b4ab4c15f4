"""Pairs each frame with the depth image that was taken with it. Either may come first."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from deeptrack_ros.clock import STEADY_RATIO, FrameClock
from deeptrack_ros.geometry.ranging import Depths
from deeptrack_ros.geometry.views import View

MOST_VIEWS, MOST_DEPTHS = 120, 8
# Seconds for which either waits for the other.
LONGEST_WAIT = 1.0


@dataclass(eq=False)
class DepthImage:
    stamp: float
    frame_id: str
    decode: Callable[[], Depths]
    arrived: float = 0.0
    used_for: float | None = None
    """A frame's stamp. Where stamps stand still, each frame needs a new depth image."""


class Pairing:
    def __init__(self, clock: FrameClock) -> None:
        self._clock = clock
        self._views: deque[View] = deque(maxlen=MOST_VIEWS)
        self._depths: deque[DepthImage] = deque(maxlen=MOST_DEPTHS)
        self.last_depth: DepthImage | None = None

    def add_view(self, view: View) -> None:
        if self._views and self._views[-1].stamp == view.stamp:
            self._views.pop()
        self._views.append(view)

    def add_depth(self, depth: DepthImage) -> None:
        last, self.last_depth, depth.arrived = self.last_depth, depth, self._clock.now
        if self._depths and last and (last.stamp, last.frame_id) == (depth.stamp, depth.frame_id):
            self._depths.pop()
        self._depths.append(depth)

    def forget_views(self) -> None:
        self._views.clear()

    def take(
        self, tolerance: float, fits: Callable[[View, DepthImage], bool]
    ) -> list[tuple[View, DepthImage]]:
        """Each frame whose depth image has come. Those before it are given up."""
        # One frame of a slow camera moves the clock by more than the whole wait.
        oldest = self._clock.now - LONGEST_WAIT - tolerance - STEADY_RATIO * self._clock.period
        while self._views and self._views[0].time < oldest:
            self._views.popleft()
        while self._depths and self._depths[0].arrived < oldest:
            self._depths.popleft()
        pairs = []
        for view in list(self._views) if self._depths else ():
            gaps = {depth: abs(depth.stamp - view.stamp) for depth in reversed(self._depths)}
            near = [d for d in gaps if gaps[d] <= tolerance and d.used_for != view.stamp]
            near.sort(key=gaps.__getitem__)
            if depth := next((d for d in near if fits(view, d)), None):
                while self._views.popleft() is not view:
                    pass
                depth.used_for = view.stamp
                pairs.append((view, depth))
        return pairs
