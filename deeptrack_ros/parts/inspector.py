"""Examines places in a frame with the box network: a given one, or the search's next."""

from deeptrack_ros.parts.appearance import Appearance, Look
from deeptrack_ros.parts.box_refiner import BoxRefiner
from deeptrack_ros.parts.judge import Judge, Sighting
from deeptrack_ros.parts.search import Search
from deeptrack_ros.types import Array, Box

# A peak under this share of the usual height is not worth the box network's time.
WEAKEST_PEAK = 0.3


class Inspector:
    def __init__(self, appearance: Appearance, refiner: BoxRefiner, frame: Array, box: Box) -> None:
        self.refiner = refiner
        self.judge = Judge(refiner.first.keys)
        self.search = Search(appearance.colour, frame, box)
        self._appearance = appearance

    def peak_share(self, look: Look, box: Box) -> float:
        return self.judge.usual_peak.share(look.response.value_at(box.centre))

    def examine(self, frame: Array, look: Look, rough: Box) -> Sighting:
        opinion = self.refiner.examine(frame, rough)
        return self.judge.weigh(rough, self.peak_share(look, rough), opinion)

    def probe(self, frame: Array, watched: Box, hidden_for: float) -> Sighting | None:
        """The most promising place other than `watched`, if anything is there."""
        proposal = self.search.propose(frame, [watched, *self.judge.rivals.in_sight], hidden_for)
        look = self._appearance.look(frame, proposal)
        rough = Box.around(look.response.without(watched).best_position(), proposal.size)
        if self.peak_share(look, rough) < WEAKEST_PEAK:
            return None
        return self.examine(frame, look, rough)
