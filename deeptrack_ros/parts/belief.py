"""How sure the tracker is that it is on the target, from the evidence of successive frames."""

from deeptrack_ros.parts.judge import Sighting
from deeptrack_ros.parts.visibility import probability

# All in log-odds. This share of the belief, bounded, carries over to the next frame.
CARRY, CARRY_LIMIT = 0.3, 3.0
SURE = 2.0
HOPELESS = -4.2
FIRST_USUAL, USUAL_RATE = 4.0, 0.03
TYPICAL_MARGIN = 1.3
# Once the trail is broken, evidence counts only beyond a share of what the target usually gave.
# That doubt grows up to FAR target sizes from the last sighting, and where there are look-alikes.
NEAR_SHARE, FAR_SHARE, FAR = 0.25, 0.5, 3.0
CROWDED_SHARE, SUSPECT_SHARE, LEAST_DOUBT = 0.1, 0.95, 0.5
# Another place must beat the one that is followed by this much, and meet this share of the doubt.
SWITCH_MARGIN, SWITCH_SHARE = 1.5, 0.5
# An unbroken trail is not left for a weaker peak while its own is this share of the usual height.
HOLDING_PEAK = 0.7
# Seconds out of sight: a hopeless place is no longer waited on; a trail counts as broken; and it
# is no longer held.
WAIT, COLD, HOLD = 0.3, 0.5, 1.0


class Belief:
    """Staying on a target takes less evidence than coming back to one, which may be another."""

    def __init__(self) -> None:
        self.crowded = False
        """Whether look-alikes have been seen, so that there may be others."""
        self._log_odds = CARRY_LIMIT
        self._usual = FIRST_USUAL
        self._trail_broken = False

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

    def update(self, sighting: Sighting, hidden_for: float) -> None:
        carried = max(-CARRY_LIMIT, min(self._log_odds, CARRY_LIMIT))
        doubt = self._doubt(sighting) if self._trail_broken or hidden_for > COLD else 0.0
        self._log_odds = CARRY * carried + (1 - CARRY) * (sighting.log_odds - doubt)
        if self.visible:
            self._usual += USUAL_RATE * (sighting.log_odds - self._usual)
            self._trail_broken = False
        elif self.hopeless:
            self.break_trail()

    def would_take(self, sighting: Sighting) -> bool:
        return sighting.log_odds > (0 if self.visible else self._doubt(sighting))

    def prefers(self, elsewhere: Sighting, here: Sighting, hidden_for: float) -> bool:
        """Whether to leave the place that is followed."""
        holding = not self._trail_broken and hidden_for < HOLD
        if holding and here.peak_share > max(HOLDING_PEAK, elsewhere.peak_share):
            return False
        nothing_to_lose = self.hopeless and hidden_for >= WAIT
        least = HOPELESS + 1.5 if nothing_to_lose else SWITCH_SHARE * self._doubt(elsewhere)
        # A suspect that is not taken must not hold the window against a weaker, honest candidate.
        rival_claim = here.log_odds - self._doubt(here) * here.suspect
        return elsewhere.log_odds > max(rival_claim + SWITCH_MARGIN, least)

    def _doubt(self, sighting: Sighting) -> float:
        share = NEAR_SHARE + (FAR_SHARE - NEAR_SHARE) * min(sighting.distance / FAR, 1)
        share = SUSPECT_SHARE if sighting.suspect else share + CROWDED_SHARE * self.crowded
        return max(share * self._usual, LEAST_DOUBT)
