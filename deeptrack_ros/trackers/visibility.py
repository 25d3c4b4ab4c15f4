"""From a score on each frame to tracking, occluded or lost."""

import math

from deeptrack_ros.types import State

VISIBLE_SCORE = 0.5


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class Visibility:
    def __init__(self) -> None:
        self.state = State.TRACKING
        self.hidden_for = 0.0
        self.given_up = False

    def update(
        self, score: float, seconds: float, lost_after: float, give_up_after: float
    ) -> State:
        if score >= VISIBLE_SCORE:
            self.hidden_for, self.state = 0.0, State.TRACKING
            return self.state
        self.hidden_for += seconds
        self.given_up = 0 < give_up_after <= self.hidden_for
        lost = self.given_up or self.hidden_for >= lost_after
        self.state = State.LOST if lost else State.OCCLUDED
        return self.state


class UsualPeak:
    """The height of the correlation peaks that one target gave while it was in sight."""

    RATE = 0.02
    # The first peak comes from nearly the image that was learned, so it is higher than usual.
    FIRST_SHARE = 0.8
    WEAKEST = 0.15
    # A peak that is this share of the usual one scores 1.
    FULL_SHARE = 0.84

    def __init__(self) -> None:
        self._height = 0.0

    def share(self, peak: float) -> float:
        self._height = max(self._height or self.FIRST_SHARE * peak, self.WEAKEST)
        return peak / self._height

    def learn(self, peak: float) -> None:
        self._height += self.RATE * (peak - self._height)

    def score(self, peak: float) -> float:
        """For a tracker that has no other evidence. Learns the peak if it counts as visible."""
        score = min(max(self.share(peak) / self.FULL_SHARE, 0.0), 1.0)
        if score >= VISIBLE_SCORE:
            self.learn(peak)
        return score
