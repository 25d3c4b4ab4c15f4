"""Boxes that wait to be started on. A flood of them leaves no more than there can be targets."""

import itertools
import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from deeptrack_ros.boxes import as_box, clip_to_frame
from deeptrack_ros.clock import FrameClock
from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import check_name
from deeptrack_ros.targets.history import History, Shot
from deeptrack_ros.types import Box

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Request:
    box: Box
    id: str = ""
    """Empty: replace all targets, under a new id."""
    class_id: str = ""
    stamp: float = 0.0
    """Of the frame that the box was drawn on. 0: the newest."""
    shot: Shot | None = None
    replaces_all: bool = False
    arrived: float = 0.0
    """On the session's clock."""

    def bind(self, history: History, now: float) -> Shot | None:
        """Find the frame, if it has come, and check the box against it."""
        if self.shot is None and (shot := history.find(self.stamp, now - self.arrived)):
            self.box, self.shot = clip_to_frame(self.box, shot.picture.size), shot
        return self.shot


class RequestQueue:
    def __init__(self, clock: FrameClock, history: History) -> None:
        self._clock, self._history = clock, history
        self.waiting: dict[str, Request] = {}
        self._ids: Iterator[str] = map(str, itertools.count(1))

    def add(self, request: Request, current: Collection[str], most: int) -> None:
        """`current` are the targets' ids. An InputError changes nothing."""
        check_name("the id", request.id)
        check_name("the class_id", request.class_id)
        request.box, request.arrived = as_box(request.box), self._clock.now
        request.bind(self._history, self._clock.now)
        if not request.id:
            request.id = next(id for id in self._ids if id not in current)
            request.replaces_all, self.waiting = True, {}
        replaced = any(r.replaces_all for r in (*self.waiting.values(), request))
        kept = {*self.waiting, *(() if replaced else current)}
        if request.id not in kept and len(kept) >= most:
            raise InputError(f"there are {len(kept)} targets already, and max_targets is {most}")
        if earlier := self.waiting.get(request.id):
            request.replaces_all = earlier.replaces_all
            request.class_id = request.class_id or earlier.class_id
        self.waiting[request.id] = request

    def next_ready(self) -> tuple[Request, Shot] | None:
        """Take the oldest request, if its frame has come. One that does not fit it is dropped."""
        for request in list(self.waiting.values()):
            try:
                if (shot := request.bind(self._history, self._clock.now)) is None:
                    return None
                return self.waiting.pop(request.id), shot
            except InputError as error:
                logger.error("box refused: %s", error)
                del self.waiting[request.id]
        return None
