"""Every object near the target is a track, so that none is taken for it when they cross.

Candidates are assigned to tracks jointly, by motion and identity. Each candidate then becomes a
track that inherits from the old ones in proportion to how likely it is to continue them. So after
a crossing that cannot be resolved, the doubt is carried on and is not guessed away.
"""

import numpy as np

from deeptrack_ros.boxes import containment
from deeptrack_ros.trackers.fusion import motion
from deeptrack_ros.trackers.fusion.candidates import likeness
from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.fusion.windows import window
from deeptrack_ros.types import Array, Box

# The columns of a track. Those from VELOCITY on are inherited.
BOX, UNSEEN, VELOCITY = slice(0, 4), 4, slice(5, 7)
LINEAGE = 7
"""The probability that it continues the object that was last reported."""
DISTRACTOR = 8
"""The probability that it continues one that was seen beside the target."""
SCORE = 9
"""The confidence model's last score for it."""
AGE = 10
ENTRY = 11
"""How far from the image's edge it first appeared, in its own sizes."""
DETECTED = 12
"""From -1, if a detector keeps missing it, to 1, if it keeps finding it; 0 with no detector."""
SPEED = 13
"""Against the scene when it was last seen, in its own sizes a second."""
COLUMNS = 14
INHERITED = slice(VELOCITY.start, COLUMNS)

MESSAGE_PASSES = 4


def assignment(odds: Array) -> Array:
    """The probability of each pair, where each row and column takes at most one partner.

    `odds` are against leaving both unmatched. This is Williams and Lau's belief propagation.
    """
    claims = odds
    for _ in range(MESSAGE_PASSES):
        offers = odds / (1 + claims.sum(1, keepdims=True) - claims)
        claims = odds / (1 + offers.sum(0) - offers)
    return claims / (1 + claims.sum(1, keepdims=True))


class Tracks:
    """After `associate`, the first rows are the candidates', in their order."""

    def __init__(self, box: Array, descriptor: Array, tuning: Tuning) -> None:
        self._tuning = tuning
        self.rows, self.descriptors = np.zeros((1, COLUMNS)), descriptor[None]
        self.rows[0, BOX], self.rows[0, [LINEAGE, SCORE]] = box, 1

    def predict(self, seconds: float, ego_shift: Array) -> None:
        """`seconds` can be negative, to go back to the frame of a late detection."""
        rows, (span, left) = self.rows, motion.coast(seconds, self._tuning)
        rows[:, :2] += rows[:, VELOCITY] * span + ego_shift
        rows[:, VELOCITY] *= left
        rows[:, UNSEEN] += seconds
        rows[:, AGE] += seconds

    def associate(
        self, boxes: Array, descriptors: Array, frame_size: Array, strengths: Array | float = 1
    ) -> None:
        """Weak peaks are often background, and must not draw a track away from its object."""
        old, tuning = self.rows, self._tuning
        centres = motion.centres(boxes)
        innovations = centres - motion.centres(old[:, None, BOX])
        odds = self._odds(boxes, descriptors, innovations) * strengths**3
        shares = assignment(odds)
        # Or a track that is plainly continued would still be diluted a little on every frame.
        settled = shares > tuning.settled_match
        shares = np.where(settled.any(0), settled, shares)
        changes = motion.velocity_change(innovations, np.abs(old[:, UNSEEN, None, None]), tuning)

        new = np.zeros((len(boxes), COLUMNS))
        new[:, BOX], new[:, INHERITED] = boxes, shares.T @ old[:, INHERITED]
        gains = np.where(self._merged(boxes, shares), tuning.merged_gain, 1)[:, None]
        new[:, VELOCITY] += gains**2 * np.einsum("tc,tci->ci", shares, changes)
        new[:, :2] -= (1 - gains) * np.einsum("tc,tci->ci", shares, innovations)
        # A candidate that is not plainly the target's may be a second peak on a distractor.
        doubles = old[:, DISTRACTOR] @ odds / (1 + odds.sum(0))
        doubles *= new[:, LINEAGE] < tuning.settled_match
        new[:, DISTRACTOR] = np.maximum(new[:, DISTRACTOR], doubles)
        new[:, SPEED] = np.hypot(*new[:, VELOCITY].T) / motion.sides(boxes)
        from_edge = np.minimum(centres, frame_size - centres) / boxes[:, 2:]
        new[:, ENTRY] += (1 - shares.sum(0)) * from_edge.min(1)
        inherited = np.einsum("tc,tkd->ckd", shares.astype(np.float32), self.descriptors)
        descriptors = inherited + tuning.descriptor_rate * (descriptors - inherited)
        descriptors /= np.sqrt(np.einsum("ckd,ckd->ck", descriptors, descriptors))[..., None]

        # Tracks that were not seen coast on. Room is made by dropping those that tell least.
        missed = np.flatnonzero(shares.sum(1) < 0.5)
        if len(missed) > (room := tuning.most_tracks - min(len(new), tuning.most_tracks // 2)):
            worth = (
                old[missed, LINEAGE] * tuning.most_tracks
                + old[missed, DISTRACTOR]
                + tuning.plausible
            )
            missed = missed[np.argsort(-worth / (1 + np.abs(old[missed, UNSEEN])))[:room]]
        self.rows = np.concatenate([new, old[missed]])
        self.descriptors = np.concatenate([descriptors, self.descriptors[missed]])

    def scored(self, scores: Array) -> None:
        self.rows[len(scores) :, SCORE] /= 2
        self.rows[: len(scores), SCORE] = scores

    def confirm(self, index: int, score: float) -> None:
        """That candidate is reported as the target."""
        rows = self.rows
        lineage = max(score, rows[index, LINEAGE])
        rows[:, LINEAGE] *= 1 - score
        rows[index, LINEAGE] = lineage
        rows[index, DISTRACTOR] *= 1 - score
        self.mark_beside(rows[index, BOX], score)

    def mark_beside(self, target: Array, score: float) -> None:
        """What has just been seen apart from a sure target is a distractor."""
        if score >= self._tuning.sure:
            rows = self.rows
            beside = (rows[:, UNSEEN] == 0) & (
                containment(rows[:, BOX], target) < self._tuning.apart
            )
            rows[beside, DISTRACTOR] = np.maximum(rows[beside, DISTRACTOR], score)

    def detected(self, promise: Array) -> None:
        """The first rows are a detector's. `promise` says how well each is worth a search."""
        rows, count = self.rows, len(promise)
        found = np.where(np.arange(len(rows)) < count, 1, -1)
        rows[:, DETECTED] += self._tuning.descriptor_rate * (found - rows[:, DETECTED])
        rows[:count, SCORE] = np.maximum(
            rows[:count, SCORE], promise * (1 - rows[:count, DISTRACTOR])
        )

    def distractors(self) -> tuple[Box, ...]:
        """Those that have just been seen."""
        rows = self.rows
        seen = (rows[:, DISTRACTOR] > 0.5) & (rows[:, UNSEEN] < self._tuning.velocity_time)
        return tuple(Box(*box) for box in rows[seen, BOX].tolist())

    def best_guess(self, away_from: Box | None = None) -> Box | None:
        """The likeliest track to be the target, if any is plausible; outside that box's window.

        What was last reported stays plausible while it is seen, as it may only look different.
        """
        rows, tuning = self.rows, self._tuning
        fresh = rows[:, UNSEEN] < tuning.velocity_time
        scores = rows[:, SCORE] + 4 * tuning.plausible * rows[:, LINEAGE] * fresh
        if away_from:
            region = window(away_from)
            scores *= (np.abs(motion.centres(rows[:, BOX]) - region.centre) > region.size / 2).any(
                1
            )
        best = Box(*rows[scores.argmax(), BOX].tolist())
        return best if scores.max() > tuning.plausible else None

    def _merged(self, boxes: Array, shares: Array) -> Array:
        """Which candidates cover a known object that went unmatched, and so may be two in one."""
        old, tuning = self.rows, self._tuning
        known = old[:, LINEAGE] + old[:, DISTRACTOR] > tuning.settled_match
        hidden = old[known & (shares.sum(1) < 0.5) & (old[:, UNSEEN] < tuning.merge_time), BOX]
        return containment(boxes[:, None], hidden).max(1, initial=0) > tuning.apart

    def _odds(self, boxes: Array, descriptors: Array, innovations: Array) -> Array:
        old, tuning = self.rows, self._tuning
        # A thing that stood still is likely to be there yet. One that walked may be anywhere.
        unseen = np.abs(old[:, UNSEEN, None])
        wander = tuning.diffusion**2 * np.minimum(unseen, tuning.coasting_time)
        growth = 1 + (wander + (old[:, SPEED, None] * unseen / 2) ** 2) / tuning.position_noise**2
        variances = (tuning.position_noise * motion.sides(old[:, None, BOX])) ** 2 * growth
        zooms = np.log(boxes[:, 2:] / old[:, None, 2:4]) / tuning.size_noise
        errors = np.square(innovations).sum(2) / variances + np.square(zooms).sum(2)
        alike = likeness(self.descriptors, descriptors).mean(0) - tuning.usual_likeness
        # A track of which nothing is known is often a part of another, or a piece of background.
        standing = old[:, [LINEAGE, DISTRACTOR]].sum(1, keepdims=True) + tuning.unknown_standing
        odds = standing * np.exp(tuning.match_odds + tuning.identity_weight * alike)
        return odds * motion.closeness(errors) / growth
