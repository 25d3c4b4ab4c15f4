"""Learns look-alikes: what resembles the target elsewhere, while the target is here."""

from deeptrack_ros.boxes import clear_of
from deeptrack_ros.parts.judge import Sighting
from deeptrack_ros.parts.views import Views
from deeptrack_ros.types import Box

# Frames between looks. The gap grows by one each time, and shrinks again when a rival turns up.
FIRST_GAP, GAP_AFTER_RIVAL, LONGEST_GAP = 3, 7, 30
# In log-odds. Anything weaker is no danger; anything much better than the target may be the target.
WEAKEST_RIVAL, MOST_ABOVE_TARGET = -2.0, 1.0


class Scout:
    def __init__(self, views: Views) -> None:
        self._views = views
        self._due, self._gap = 2, FIRST_GAP

    def is_due(self, number: int) -> bool:
        return number >= self._due

    def report(self, number: int, other: Sighting, target: Sighting, target_box: Box) -> None:
        """Take what was found elsewhere on frame `number`."""
        elsewhere = clear_of(other.rough, target_box) and clear_of(other.opinion.box, target_box)
        if elsewhere and WEAKEST_RIVAL < other.log_odds < target.log_odds + MOST_ABOVE_TARGET:
            self._views.add_rival(other.opinion.keys)
            self._gap = min(self._gap, GAP_AFTER_RIVAL)
        self._gap = min(self._gap + 1, LONGEST_GAP)
        self._due = number + self._gap
