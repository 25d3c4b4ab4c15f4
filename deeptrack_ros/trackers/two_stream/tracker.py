"""The Deep Tracker of Chen, Dehghan and Hahn: an appearance stream and a motion stream."""

import numpy as np

from deeptrack_ros.boxes import keep_in_frame
from deeptrack_ros.features.crop import crop
from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.filters.hcft_filters import HcftFilters
from deeptrack_ros.trackers.neural import NeuralTracker
from deeptrack_ros.trackers.settings import TwoStreamSettings
from deeptrack_ros.trackers.two_stream.classifiers import FullyConnected, Svm
from deeptrack_ros.trackers.two_stream.flow import coloured_flow
from deeptrack_ros.trackers.two_stream.stream import Stream
from deeptrack_ros.trackers.visibility import UsualPeak, probability
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size

# The paper's values.
SIMPLE_FRAMES = 4
MOTION_EVERY = 4
APPEARANCE_EVERY = 50
CONFIDENT = 0.85

INPUT_SIDE = 192
WINDOW = 3.5
CANDIDATE_SIGMA = 0.35
BEST_CANDIDATES = 5
SCALE_RANGE = 1.2
SCALE_GAIN = 0.3
RECENT_FRAMES = 8
SIMPLE_CHANNELS = 32
# The last box, as it lies in the window that is cut around it.
MIDDLE = Box.around(np.full(2, INPUT_SIDE / 2), np.full(2, INPUT_SIDE / WINDOW))


class TwoStreamTracker(NeuralTracker):
    settings: TwoStreamSettings

    def __init__(self, settings: TwoStreamSettings) -> None:
        super().__init__(settings, backbone_graph(settings.backbone, settings.weights_dir))

    def _start(self, frame: Array, box: Box) -> None:
        head, seed = Svm if self.settings.head == "svm" else FullyConnected, self.settings.seed
        self._appearance = Stream(self._backbone, head(seed), 1 + SIMPLE_FRAMES, RECENT_FRAMES)
        self._motion = Stream(self._backbone, head(seed), 0, MOTION_EVERY)
        self._simple = HcftFilters(
            self._backbone, frame, box, SIMPLE_CHANNELS, coarse_to_fine=False
        )
        self._usual_peak = UsualPeak()
        self._previous, self._number = frame.copy(), 0
        self._appearance.see(crop(frame, _window_around(box), INPUT_SIDE, INPUT_SIDE))
        self._appearance.collect(MIDDLE, self._random)

    def _step(self, frame: Array, seconds: float) -> Estimate:
        self._number += 1
        last, window = self._last.box, _window_around(self._last.box)
        zoom = window.size / INPUT_SIDE
        self._see(frame, window)
        if self._number <= SIMPLE_FRAMES:
            [match] = self._simple.search(frame, last.centre[None])
            found = Box.around(MIDDLE.centre + (match.position - last.centre) / zoom, MIDDLE.size)
            confidence = self._usual_peak.score(float(match.response.values.max()))
        else:
            candidates = self._draw_candidates()
            found, confidence = self._best_scale(self._best_location(candidates))
            self._internals = Internals((candidates[:, :2] + MIDDLE.size / 2) * zoom + window[:2])
        self._learn(found, confidence)

        box = Box.around(found.centre * zoom + window[:2], found.size * zoom)
        box = keep_in_frame(box, frame_size(frame))
        velocity = (box.centre - last.centre) / seconds
        return self._report(box, confidence, velocity, np.zeros((2, 2)), seconds)

    def _see(self, frame: Array, window: Box) -> None:
        image = crop(frame, window, INPUT_SIDE, INPUT_SIDE)
        self._appearance.see(image)
        if self.settings.motion_weight:
            before = crop(self._previous, window, INPUT_SIDE, INPUT_SIDE)
            self._motion.see(coloured_flow(before, image))
            self._previous = frame.copy()

    def _draw_candidates(self) -> Array:
        candidates = np.tile(MIDDLE, (self.settings.candidates, 1))
        shifts = self._random.normal(0, CANDIDATE_SIGMA, (len(candidates), 2))
        candidates[:, :2] += shifts * MIDDLE.size
        return candidates

    def _best_location(self, candidates: Array) -> Array:
        """Late fusion of the two classifiers."""
        scores = self._appearance.log_odds(candidates)
        if weight := self.settings.motion_weight:
            scores += weight * (self._motion.log_odds(candidates) - scores)
        return Box(*candidates[np.argsort(scores)[-BEST_CANDIDATES:]].mean(0)).centre

    def _best_scale(self, centre: Array) -> tuple[Box, float]:
        """The box, and the appearance stream's confidence in it."""
        count = self.settings.scales
        scales = SCALE_RANGE ** ((2 * np.arange(count) + 1 - count) / count)
        scores = self._appearance.log_odds(
            np.array([Box.around(centre, MIDDLE.size * scale) for scale in scales])
        )
        box = Box.around(centre, MIDDLE.size * scales[scores.argmax()] ** SCALE_GAIN)
        return box, probability(float(scores.max()))

    def _learn(self, target: Box, confidence: float) -> None:
        starting, first_training = self._number <= SIMPLE_FRAMES, self._number == SIMPLE_FRAMES
        if not (starting or self.settings.update_models):
            return
        # Samples from a doubtful box would teach the classifiers an occluder, or their own drift.
        trusted = starting or confidence >= CONFIDENT
        if trusted:
            self._appearance.collect(target, self._random)
        due = self._number % APPEARANCE_EVERY == 0 or confidence < CONFIDENT
        if first_training or (due and not starting):
            self._appearance.train()
        if self.settings.motion_weight:
            if trusted:
                self._motion.collect(target, self._random)
            if self._number % MOTION_EVERY == 0:
                self._motion.train()


def _window_around(box: Box) -> Box:
    return Box.around(box.centre, box.size * WINDOW)
