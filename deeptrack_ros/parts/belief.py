"""How sure the tracker is that it is on the target, from the evidence of successive frames."""

from deeptrack_ros.parts.visibility import probability

# All in log-odds. This share of the belief, bounded, carries over to the next frame.
CARRY, CARRY_LIMIT = 0.3, 3.0
SURE = 2.0
HOPELESS = -3.5
# Once the trail is broken, evidence counts only beyond this share of what the target usually gave.
# The share grows up to FAR target sizes from the last sighting, and where there are look-alikes.
NEAR_SHARE, FAR_SHARE, CROWDED_SHARE, FAR = 0.25, 0.5, 0.1, 3.0
LEAST_DOUBT = 0.5
# After so many seconds out of sight, the trail is broken anyway.
COLD = 0.5
FIRST_USUAL, USUAL_RATE = 4.0, 0.03
TYPICAL_MARGIN = 1.3
# Another place must beat the one that is followed by this much, and meet this share of the doubt.
SWITCH_MARGIN, SWITCH_SHARE = 1.5, 0.5
# For so many seconds, a hopeless place is still the likeliest for the target to come out.
WAIT = 0.3


class Belief:
    """Staying on a target takes less evidence than coming back to one, which may be another."""

    def __init__(self) -> None:
        self._log_odds = CARRY_LIMIT
        self._usual = FIRST_USUAL
        self._trail_broken = False
        self.crowded = False
        """Whether look-alikes have been seen, so that there may be others."""

    @property
    def score(self) -> float:
        return probability(self._log_odds)

    @property
    def visible(self) -> bool:
        return self._log_odds >= 0

    @property
    def sure(self) -> bool:
        return self._log_odds > SURE

    @property
    def hopeless(self) -> bool:
        """The response's peaks are then noise, and not worth following."""
        return self._log_odds < HOPELESS

    def is_typical(self, evidence: float) -> bool:
        return evidence > self._usual - TYPICAL_MARGIN

    def break_trail(self) -> None:
        self._trail_broken = True

    def update(self, evidence: float, distance: float, hidden_for: float) -> None:
        """`distance` is from the last sighting, in target sizes."""
        carried = max(-CARRY_LIMIT, min(self._log_odds, CARRY_LIMIT))
        doubt = self._doubt(distance) if self._trail_broken or hidden_for > COLD else 0.0
        self._log_odds = CARRY * carried + (1 - CARRY) * (evidence - doubt)
        if self.visible:
            self._usual += USUAL_RATE * (evidence - self._usual)
            self._trail_broken = False
        elif self.hopeless:
            self.break_trail()

    def would_take(self, evidence: float) -> bool:
        return evidence > (0 if self.visible else self._doubt(FAR))

    def prefers(self, elsewhere: float, here: float, hidden_for: float) -> bool:
        """Whether to leave the place that is followed, given the evidence at both."""
        nothing_to_lose = self.hopeless and hidden_for >= WAIT
        least = HOPELESS + 1 if nothing_to_lose else SWITCH_SHARE * self._doubt(FAR / 2)
        return elsewhere > max(here + SWITCH_MARGIN, least)

    def _doubt(self, distance: float) -> float:
        share = NEAR_SHARE + (FAR_SHARE - NEAR_SHARE) * min(distance / FAR, 1)
        return max((share + CROWDED_SHARE * self.crowded) * self._usual, LEAST_DOUBT)
