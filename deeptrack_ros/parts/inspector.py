"""Examines places in a frame with the box network: a given one, or the search's next."""

from deeptrack_ros.parts.appearance import Appearance, Look
from deeptrack_ros.parts.box_refiner import BoxRefiner
from deeptrack_ros.parts.judge import Judge, Sighting
from deeptrack_ros.parts.search import Search
from deeptrack_ros.parts.visibility import UsualPeak
from deeptrack_ros.types import Array, Box

# A peak under this share of the usual height is not worth the box network's time.
WEAKEST_PEAK = 0.3
# For SOON seconds after it vanished, a target is likely within REACH sizes, plus SPEED a second.
SOON, REACH, SPEED = 0.6, 1.0, 2.0


class Inspector:
    def __init__(self, refiner: BoxRefiner) -> None:
        self.refiner = refiner
        self.judge = Judge(refiner.first.keys)

    def start_from(self, appearance: Appearance, frame: Array, box: Box) -> None:
        """Take a new model of the target. What is known of look-alikes stays."""
        self._appearance, self.search = appearance, Search(appearance.colour, frame, box)
        self.judge.usual_peak = UsualPeak()
        self.refiner.remember(self.refiner.first, clearly=True)

    def peak_share(self, look: Look, box: Box) -> float:
        return self.judge.usual_peak.share(look.response.value_at(box.centre))

    def examine(self, frame: Array, look: Look, rough: Box) -> Sighting:
        opinion = self.refiner.examine(frame, rough)
        distance = self.search.distance_to(rough)
        return self.judge.weigh(rough, opinion, self.peak_share(look, rough), distance)

    def note_if_suspect(self, frame: Array, sighting: Sighting, hidden_for: float) -> Sighting:
        too_soon = hidden_for < SOON and sighting.distance > REACH + SPEED * hidden_for
        if sighting.suspect or not (too_soon and sighting.opinion.presence > 0):
            return sighting
        self.judge.suspects.add(frame, sighting.opinion.box)
        return sighting._replace(suspect=True)

    def probe(self, frame: Array, watched: Box, hidden_for: float) -> Sighting | None:
        """The most promising place other than `watched`, if anything is there."""
        proposal = self.search.propose(frame, [watched, *self.judge.rivals.in_sight], hidden_for)
        look = self._appearance.look(frame, proposal)
        rough = Box.around(look.response.without(watched).best_position(), proposal.size)
        if self.peak_share(look, rough) < WEAKEST_PEAK:
            return None
        return self.examine(frame, look, rough)
