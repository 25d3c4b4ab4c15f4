"""The loop: predict, observe, associate, decide, then update and learn."""

import math
from dataclasses import replace

import numpy as np

from deeptrack_ros.boxes import containment, keep_in_frame, overlap
from deeptrack_ros.clock import SHORTEST_PERIOD
from deeptrack_ros.filters.particle_filter import LONGEST_COAST, VELOCITY_GAIN
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.trackers.fusion import tracks
from deeptrack_ros.trackers.fusion.candidates import READINGS, Candidates, find_candidates
from deeptrack_ros.trackers.fusion.confidence import (
    HABITS,
    ConfidenceModel,
    Situation,
    first_habits,
    gather_cues,
)
from deeptrack_ros.trackers.fusion.ego_motion import EgoMotion
from deeptrack_ros.trackers.fusion.loading import load_networks, weights_folder
from deeptrack_ros.trackers.fusion.memory import Gallery, TemplateMemory
from deeptrack_ros.trackers.fusion.networks import Response
from deeptrack_ros.trackers.fusion.particles import ParticleSet
from deeptrack_ros.trackers.fusion.phase import Phase, Verdict, transition
from deeptrack_ros.trackers.fusion.search import Search
from deeptrack_ros.trackers.fusion.template_step import Alignment, TemplateStep
from deeptrack_ros.trackers.fusion.tuning import PRESETS, Tuning
from deeptrack_ros.trackers.fusion.windows import Frame
from deeptrack_ros.trackers.settings import FusionSettings
from deeptrack_ros.trackers.visibility import VISIBLE_SCORE
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size

_VISIBILITY, _FIT = map(READINGS.index, ("visibility", "fit"))


class FusionTracker(Tracker):
    settings: FusionSettings

    def __init__(self, settings: FusionSettings, tuning: Tuning | None = None) -> None:
        super().__init__(settings)
        self._tuning = tuning or PRESETS[settings.preset]
        self._networks, self.device_name = load_networks(settings, self._tuning.search_side)
        self._confidence = ConfidenceModel(weights_folder(settings) / "confidence.json")

    def _start(self, image: Array, box: Box) -> None:
        frame, tuning = Frame(image), self._tuning
        [descriptor] = self._networks.describe(frame, np.array([box]))
        self._ego = EgoMotion(frame, tuning.ego_match)
        self._tracks = tracks.Tracks(np.array(box), descriptor, tuning)
        self._memory = TemplateMemory(self._networks, frame, box)
        self._gallery = Gallery(descriptor, tuning)
        self._search = Search(tuning)
        first = find_candidates(frame, [self._locate(frame, box)], self._networks, tuning)
        self._usual, self._company, self._sure_frames = first_habits(first), 0.0, 0
        self._resume_at(frame, box)

    def _resume_at(self, frame: Frame, box: Box) -> None:
        count, resample_below = self.settings.particles, self.settings.resample_below
        self._particles = ParticleSet(box, count, resample_below, self._random, self._tuning)
        self._search.remember(frame, box)
        self._phase = Phase.CLEAR
        self._template, self._steps = TemplateStep(frame.image, box), self._tuning.template_steps
        self._since_keyframe = self._since_search = self._since_view = 0.0
        self._turn = np.zeros(2)

    def _step(self, image: Array, seconds: float) -> Estimate:
        last, self._since_keyframe = self._last, self._since_keyframe + seconds
        carried = last.box.moved(last.velocity * min(seconds, LONGEST_COAST))
        aligned = self._template.align(image, carried) if last.visible else Alignment(carried, 0)
        calm = self._phase is Phase.CLEAR and aligned.match >= self._tuning.template_match
        if calm and self._steps < self._tuning.template_steps:
            box, score, self._steps = aligned.box, last.score, self._steps + 1
            self._carry_mask(box.centre - last.box.centre)
        else:
            box, score = self._keyframe(Frame(image), aligned, self._since_keyframe)
            self._since_keyframe, self._steps = 0.0, 0
        box = keep_in_frame(box, frame_size(image))
        followed = last.visible and score >= VISIBLE_SCORE
        measured = (box.centre - last.box.centre) / seconds * followed
        velocity = last.velocity + VELOCITY_GAIN * (measured - last.velocity)
        spread = np.zeros((2, 2)) if score >= VISIBLE_SCORE else self._particles.spread(box)
        return self._report(box, score, velocity, spread, seconds)

    def _correct(self, image: Array, box: Box) -> None:
        frame, boxes = Frame(image), np.array([box])
        descriptors = self._networks.describe(frame, boxes)
        self._predict(frame, self._since_keyframe or SHORTEST_PERIOD)
        self._tracks.associate(boxes, descriptors, frame.size)
        self._tracks.confirm(0, 1.0)
        self._gallery.anchor(descriptors[0])
        self._memory.learn(frame, box, response=None)
        self._resume_at(frame, box)

    def _suggest(self, image: Array, boxes: Array, age: float) -> None:
        """Detections join the tracks, which go back to the detector's frame to meet them."""
        frame, tuning, back = Frame(image), self._tuning, age - self._since_keyframe
        descriptors, shift = self._networks.describe(frame, boxes), self._ego.velocity * back
        self._tracks.predict(-back, -shift)
        self._tracks.associate(boxes, descriptors, frame.size)
        alike = self._gallery.likeness(descriptors).mean(0) - tuning.usual_likeness
        self._tracks.detected(2 * tuning.plausible * np.exp(tuning.identity_weight * alike))
        target = np.array(self._last.box.moved(-self._last.velocity * age))
        self._tracks.mark_beside(target, self._last.score)
        self._tracks.predict(back, shift)
        overlaps = overlap(boxes, target)
        if self._last.visible and overlaps.max() > tuning.agreement:
            self._particles.resize(boxes[overlaps.argmax(), 2:], tuning.size_gain)

    def _keyframe(self, frame: Frame, aligned: Alignment, seconds: float) -> tuple[Box, float]:
        expected = self._predict(frame, seconds)
        responses = self._observe(frame, expected, seconds)
        candidates = find_candidates(frame, responses, self._networks, self._tuning)
        self._tracks.associate(
            candidates.boxes, candidates.descriptors, frame.size, candidates.strengths
        )
        cues, scores = self._score(candidates)
        best, score = self._decide(frame, candidates, scores)
        response = responses[candidates.sources[best]]
        self._show(response)
        if not self._phase.visible:
            return self._tracks.best_guess() or expected, score
        box = self._update(frame, candidates, best, score, aligned)
        if self._phase is not Phase.UNSURE:
            self._learn_habits(candidates, best, cues[best])
            self._learn_view(frame, box, response, candidates.descriptors[best], seconds)
        return box, score

    def _predict(self, frame: Frame, seconds: float) -> Box:
        shift = self._ego.shift(frame, seconds)
        self._turn = self._turn + shift
        self._particles.predict(seconds, shift)
        self._tracks.predict(seconds, shift)
        return keep_in_frame(self._particles.box, frame.size)

    def _observe(self, frame: Frame, expected: Box, seconds: float) -> list[Response]:
        """One window where the target is expected, and if there is cause, one elsewhere."""
        near = self._locate(frame, expected)
        self._since_search += seconds
        found = self._phase.visible and near.target.max() > self._tuning.object_peak
        if found and self._since_search < self._tuning.mining_period:
            return [near]
        self._since_search = 0.0
        lead = None if found else self._tracks.best_guess(away_from=expected)
        elsewhere = self._search.propose(frame, expected, seconds, lead)
        return [near, self._locate(frame, keep_in_frame(elsewhere, frame.size))]

    def _locate(self, frame: Frame, around: Box) -> Response:
        return self._networks.locate(frame, around, self._memory.templates)

    def _score(self, candidates: Candidates) -> tuple[Array, Array]:
        situation = Situation(
            self._phase,
            self._visibility.hidden_for,
            self._since_keyframe,
            self._particles.box,
            self._company,
            self._usual,
        )
        support = self._particles.support(candidates.boxes)
        cues = gather_cues(candidates, support, self._tracks, self._gallery, situation)
        return cues, self._confidence.scores(cues, self._phase)

    def _decide(self, frame: Frame, candidates: Candidates, scores: Array) -> tuple[int, float]:
        """Moves the phase on. Returns the best candidate, and its score."""
        tuning, expected, best = self._tuning, self._particles.box, int(scores.argmax())
        self._tracks.scored(scores)
        score = float(scores[best])
        whole = candidates.readings[best, _VISIBILITY] > tuning.clear_visibility
        alone = (containment(candidates.boxes, candidates.boxes[best]) > tuning.apart).sum() == 1
        inside = (np.abs(expected.centre - frame.size / 2) < (frame.size - expected.size) / 2).all()
        turned = math.hypot(*self._turn) > expected.size.min()
        self._phase = transition(
            self._phase, Verdict(score, whole and alone, inside, turned), tuning
        )
        return best, score

    def _show(self, response: Response) -> None:
        particles, others = self._particles.scattered, self._tracks.distractors()
        self._internals = Internals(
            particles, response.target, response.region, response.mask, others
        )

    def _carry_mask(self, step: Array) -> None:
        region = self._internals.region
        self._internals = replace(self._internals, region=region and region.moved(step))

    def _update(
        self, frame: Frame, candidates: Candidates, best: int, score: float, aligned: Alignment
    ) -> Box:
        self._tracks.confirm(best, score)
        self._turn = np.zeros(2)
        tuning, measured = self._tuning, candidates.boxes[best]
        agreed = containment(measured, np.array(aligned.box)) > tuning.agreement
        if agreed and aligned.match >= tuning.unchanged_match:
            return self._particles.update(keep_in_frame(aligned.box, frame.size), 1.0)
        trust = candidates.readings[best, _VISIBILITY] * candidates.readings[best, _FIT]
        box = keep_in_frame(Box(*measured.tolist()), frame.size)
        box = self._particles.update(box, tuning.size_gain * trust)
        self._template = TemplateStep(frame.image, box)
        return box

    def _learn_habits(self, candidates: Candidates, best: int, cues: Array) -> None:
        self._sure_frames += 1
        rate = max(self._tuning.usual_rate, 1 / self._sure_frames)
        self._usual += rate * (cues[: len(HABITS)] - self._usual)
        beside = containment(candidates.boxes, candidates.boxes[best]) < self._tuning.apart
        accompanied = (candidates.strengths[beside] > VISIBLE_SCORE).any()
        self._company += (accompanied - self._company) / self._sure_frames

    def _learn_view(
        self, frame: Frame, box: Box, response: Response, descriptor: Array, seconds: float
    ) -> None:
        self._since_view += seconds
        if self._phase is Phase.CLEAR and self._since_view >= self._tuning.view_period:
            self._since_view = 0.0
            self._memory.learn(frame, box, response)
            self._gallery.learn(descriptor)
            self._search.remember(frame, box)
