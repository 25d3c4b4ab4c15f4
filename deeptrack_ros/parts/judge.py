"""Weighs the evidence that one box, on one frame, is on the target."""

import math
from typing import NamedTuple

from torch import Tensor

from deeptrack_ros.parts.box_refiner import Opinion
from deeptrack_ros.parts.rivals import Rivals
from deeptrack_ros.parts.views import Views
from deeptrack_ros.parts.visibility import UsualPeak
from deeptrack_ros.types import Array, Box

# Log-odds. One set of values serves every target.
BIAS = -6.8
PEAK_WEIGHT, PEAK_LIMIT = 4.5, 1.2
PRESENCE_WEIGHT, PRESENCE_LIMIT = 0.55, 8.0
FIT_WEIGHT = 3.0
# On the log ratio of the distances to the nearest own view and to the nearest rival.
RIVAL_WEIGHT, RIVAL_TOLERANCE = 14.0, 0.07
KNOWN_RIVAL = -8.0


class Sighting(NamedTuple):
    """A place that was examined."""

    rough: Box
    opinion: Opinion
    log_odds: float
    peak_share: float
    distance: float
    """From the last sighting of the target, in target sizes."""
    nearer_a_rival: bool
    suspect: bool

    def carried_to(self, rough: Box) -> "Sighting":
        """The same verdict, and the same correction, for a later box."""
        zoom, box = rough.size / self.rough.size, self.opinion.box
        moved = Box.around(rough.centre + (box.centre - self.rough.centre) * zoom, box.size * zoom)
        return self._replace(rough=rough, opinion=self.opinion._replace(box=moved))


class Judge:
    def __init__(self, first_view: Tensor) -> None:
        self.views, self.usual_peak = Views(first_view), UsualPeak()
        self.rivals = Rivals()
        """Seen while the target was somewhere else."""
        self.suspects = Rivals()
        """Seen so soon after the target vanished, and so far off, that they hardly can be it."""

    def follow_others(self, frame: Array, visible_target: Box | None) -> None:
        for others in (self.rivals, self.suspects):
            others.follow(frame)
            if visible_target:
                others.drop_at(visible_target)

    def weigh(self, rough: Box, opinion: Opinion, peak_share: float, distance: float) -> Sighting:
        own, rival = self.views.distances(opinion.keys)
        log_odds = (
            BIAS
            + PEAK_WEIGHT * min(peak_share, PEAK_LIMIT)
            + PRESENCE_WEIGHT * max(-PRESENCE_LIMIT, min(opinion.presence, PRESENCE_LIMIT))
            + FIT_WEIGHT * opinion.fit
            - RIVAL_WEIGHT * max(math.log(own / rival) - RIVAL_TOLERANCE, 0)
        )
        if known := self.rivals.hold(opinion.box):
            log_odds = min(log_odds, KNOWN_RIVAL)
        suspect = self.suspects.hold(opinion.box)
        return Sighting(
            rough, opinion, log_odds, peak_share, distance, known or rival < own, suspect
        )
