"""A TF buffer that answers as tf2's does, and needs no ROS, so that it serves a bag too."""

import bisect
import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.rigid import IDENTITY, Rigid

# tf2's own values: seconds that a link is remembered, and how far |q|² may be from 1.
CACHE_SECONDS, NORM_TOLERANCE = 10.0, 0.01
MOST_FRAMES, MOST_SAMPLES, MOST_NAMED = 10_000, 10_000, 8
# A float holds today's date to a quarter of a microsecond.
SAME_STAMP = 1e-6


class TransformError(InputError):
    """TF cannot say where one frame is in another."""


class NotYetError(TransformError):
    """It would take extrapolation into the future. Later transforms may answer it."""


class Link(NamedTuple):
    """A child frame's pose in its parent, at one time."""

    stamp: float
    parent: str
    translation: tuple[float, ...]
    quaternion: tuple[float, ...]

    @property
    def rigid(self) -> Rigid:
        return Rigid.of(np.array(self.translation), np.array(self.quaternion))


_stamp = attrgetter("stamp")


def plain(frame: str) -> str:
    """tf2 drops the leading slash of ROS 1's names."""
    return frame.removeprefix("/")


class TransformBuffer:
    """Unlike tf2, it takes a stamp of zero as it stands, and starts a link afresh if its stamps
    go back by more than the cache, as when a bag loops or a clock is set."""

    def __init__(self) -> None:
        self._static: dict[str, Link] = {}
        self._moving: dict[str, list[Link]] = {}

    def add(self, child: str, link: Link, static: bool = False) -> None:
        child, link = plain(child), link._replace(parent=plain(link.parent))
        name = f"the transform from {link.parent!r:.80} to {child!r:.80}"
        if not child or link.parent in ("", child):
            raise InputError(f"{name} needs two different frames")
        is_unit = abs(sum(value * value for value in link.quaternion) - 1) < NORM_TOLERANCE
        if not (is_unit and all(map(math.isfinite, link.translation))):
            raise InputError(f"{name} is not finite, or its quaternion is not of unit length")
        is_new = child not in self._static and child not in self._moving
        if is_new and len(self._static) + len(self._moving) >= MOST_FRAMES:
            raise InputError(f"{name} is past the limit of {MOST_FRAMES} frames")
        if static:
            self._moving.pop(child, None)
            self._static[child] = link
        else:
            self._static.pop(child, None)
            _insert(self._moving.setdefault(child, []), link)

    def forget_moving(self) -> None:
        """For when time has gone back, so that what is held may be of a run that is over."""
        self._moving.clear()

    def lookup(self, target: str, source: str, stamp: float) -> Rigid:
        """What takes points from `source` to `target`. Raises TransformError."""
        target, source = plain(target), plain(source)
        ups, up_error = self._climb(source, stamp)
        downs, down_error = self._climb(target, stamp)
        # Links above the nearest shared frame do not matter, however late they are.
        if shared := next((frame for frame in ups if frame in downs), None):
            return downs[shared].inverse.after(ups[shared])
        source_root, target_root = self._root(source), self._root(target)
        if source_root == target_root and (error := up_error or down_error):
            raise error
        if not (self._static or self._moving):
            raise TransformError("nothing has come on /tf or /tf_static")
        roots = sorted(set(map(self._root, [*self._static, *self._moving])))[:MOST_NAMED]
        raise TransformError(
            f"TF does not link {source!r:.80} to {target!r:.80}; "
            f"its trees start at {', '.join(roots):.400}"
        )

    def _climb(self, frame: str, stamp: float) -> tuple[dict[str, Rigid], TransformError | None]:
        """The frame's pose in each of its ancestors, and what stopped the climb short."""
        poses = {frame: IDENTITY}
        try:
            while found := self._link_at(frame, stamp):
                parent, rigid = found
                if parent in poses:
                    raise TransformError(f"TF has a loop through {parent!r:.80}")
                poses[parent], frame = rigid.after(poses[frame]), parent
        except TransformError as error:
            return poses, error
        return poses, None

    def _link_at(self, child: str, stamp: float) -> tuple[str, Rigid] | None:
        if link := self._static.get(child):
            return link.parent, link.rigid
        if not (links := self._moving.get(child)):
            return None
        index = bisect.bisect_left(links, stamp - SAME_STAMP, key=_stamp)
        name = f"transform from {links[-1].parent!r:.80} to {child!r:.80}"
        if index == len(links):
            raise NotYetError(f"the newest {name} is {stamp - links[-1].stamp:.3f} s too old")
        later = links[index]
        if later.stamp - stamp <= SAME_STAMP:
            return later.parent, later.rigid
        if index == 0:
            raise TransformError(f"the oldest {name} is {later.stamp - stamp:.3f} s too new")
        earlier = links[index - 1]
        if earlier.parent != later.parent:
            return earlier.parent, earlier.rigid
        share = (stamp - earlier.stamp) / (later.stamp - earlier.stamp)
        return earlier.parent, earlier.rigid.towards(later.rigid, share)

    def _root(self, frame: str) -> str:
        seen = set()
        while frame not in seen:
            seen.add(frame)
            if frame in self._static:
                frame = self._static[frame].parent
            elif frame in self._moving:
                frame = self._moving[frame][-1].parent
        return frame


def _insert(links: list[Link], link: Link) -> None:
    if links and link.stamp < links[-1].stamp - CACHE_SECONDS:
        links.clear()
    first = bisect.bisect_left(links, link.stamp, key=_stamp)
    links[first : bisect.bisect_right(links, link.stamp, key=_stamp)] = [link]
    stale = bisect.bisect_left(links, links[-1].stamp - CACHE_SECONDS, key=_stamp)
    del links[: max(stale, len(links) - MOST_SAMPLES)]
