"""Learns look-alikes: what resembles the target elsewhere, while the target is here."""

from deeptrack_ros.boxes import clear_of
from deeptrack_ros.parts.inspector import Inspector
from deeptrack_ros.types import Array, Box

# Frames between looks. The gap grows by one each time, and shrinks again when a rival turns up.
FIRST_GAP, GAP_AFTER_RIVAL, LONGEST_GAP = 3, 7, 30
# A look waits this many frames for one that has time to spare.
PATIENCE = 4
# In log-odds. Anything weaker is no danger; anything much better than the target may be the target.
WEAKEST_RIVAL, MOST_ABOVE_TARGET = -2.0, 1.0
# A rival this strong is looked at again, and then followed.
STRONG_RIVAL = 0.0


class Scout:
    def __init__(self, inspector: Inspector, stretch: float) -> None:
        self._inspector, self._views, self._stretch = inspector, inspector.judge.views, stretch
        self._wait, self._gap = 1.0, FIRST_GAP
        self._lead: Box | None = None

    def step(self, frame: Array, target: Box, log_odds: float, busy: bool) -> None:
        """Call on each frame in which the target is surely at `target`, with that evidence."""
        self._wait -= 1
        if self._lead is not None:
            self._follow_up(frame, self._lead, target)
        elif self._wait <= (-PATIENCE if busy else 0):
            self._look_around(frame, target, log_odds)
            self._gap = min(self._gap + 1, LONGEST_GAP)
            self._wait = self._gap * self._stretch

    def _look_around(self, frame: Array, target: Box, log_odds: float) -> None:
        other = self._inspector.probe(frame, target, hidden_for=0)
        if other is None or not WEAKEST_RIVAL < other.log_odds < log_odds + MOST_ABOVE_TARGET:
            return
        if clear_of(other.rough, target) and clear_of(other.opinion.box, target):
            self._views.add_rival(other.opinion.keys)
            self._gap = min(self._gap, GAP_AFTER_RIVAL)
            self._lead = other.opinion.box if other.log_odds > STRONG_RIVAL else None

    def _follow_up(self, frame: Array, lead: Box, target: Box) -> None:
        """A search would meet a rival through a box that fits it, so keep that view as well."""
        self._lead = None
        opinion = self._inspector.refiner.examine(frame, lead)
        if opinion.presence > 0 and clear_of(opinion.box, target):
            self._views.add_rival(opinion.keys)
            self._inspector.judge.rivals.add(frame, opinion.box)
