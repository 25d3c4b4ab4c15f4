"""The default tracker. docs/fusion.md explains its design."""

from pathlib import Path

import numpy as np

from deeptrack_ros.boxes import blend, clear_of, keep_in_frame
from deeptrack_ros.features.catalogue import DEFAULT_BACKBONE
from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.parts.appearance import Appearance, Look
from deeptrack_ros.parts.belief import Belief
from deeptrack_ros.parts.box_refiner import WEIGHTS, BoxRefiner, refiner_graph
from deeptrack_ros.parts.camera_motion import CameraMotion
from deeptrack_ros.parts.judge import Judge, Sighting
from deeptrack_ros.parts.particle_filter import LONGEST_COAST
from deeptrack_ros.parts.scout import Scout
from deeptrack_ros.parts.search import Search
from deeptrack_ros.parts.size_filter import SizeFilter
from deeptrack_ros.parts.swarm import Mode, Swarm
from deeptrack_ros.parts.views import Views
from deeptrack_ros.parts.visibility import UsualPeak, probability
from deeptrack_ros.trackers.neural import NeuralTracker
from deeptrack_ros.trackers.settings import FusionSettings
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size

# The window leads the last centre by this share of the step that its velocity predicts.
LEAD = 0.5
COASTING_DRAG = 0.9
# How far a box moves to the box network's, in centre and in size. Little is fed back while the
# target is visible, because the network alone slowly takes in the target's neighbours.
REPORTED_GAINS = (0.85, 0.5)
TRACKED_GAINS = (0.0, 0.15)
CANDIDATE_GAINS = (0.5, 0.7)
# With nothing to go on, the box returns to the size at which the target was last seen clearly.
RESTORING_GAINS = (0.0, 0.1)
# While the peak is at least this share of its usual height, the box network runs every other frame.
CALM_PEAK = 0.85
LEARN_EVERY = 2
REMEMBER_EVERY = 10


class FusionTracker(NeuralTracker):
    settings: FusionSettings

    def __init__(self, settings: FusionSettings) -> None:
        backbone = backbone_graph(DEFAULT_BACKBONE, settings.weights_dir)
        box_weights = Path(settings.box_weights or WEIGHTS).expanduser()
        super().__init__(settings, backbone, refiner_graph(backbone, box_weights))

    def _start(self, frame: Array, box: Box) -> None:
        settings = self.settings
        self._appearance = Appearance(self._backbone, frame, box, self._uses("colour"))
        self._size = SizeFilter(frame, box, self._backbone.device)
        self._refiner = BoxRefiner(self._runtimes[1], frame, box)
        self._views, self._usual_peak = Views(self._refiner.first.keys), UsualPeak()
        self._judge, self._belief = Judge(self._views, self._usual_peak), Belief()
        self._search = Search(self._appearance.colour, frame, box)
        self._camera = CameraMotion(frame)
        self._swarm = Swarm(settings.particles, settings.resample_below, box, self._random)
        self._box, self._velocity = box, np.zeros(2)
        self._scout, self._frames_seen = Scout(self._views), 0

    def _step(self, frame: Array, seconds: float) -> Estimate:
        step = self._velocity * min(seconds, LONGEST_COAST)
        jolt = self._camera.jolt(frame, seconds) if self._uses("camera_motion") else np.zeros(2)
        expected = self._box.moved(step + jolt)
        look = self._appearance.look(frame, self._box.moved(LEAD * step + jolt))
        mode = self._locate(look, seconds, jolt)

        # The size filter and the box network take turns, which evens out the frames' cost.
        sizing_turn = self._frames_seen % 2 == 1 and self._belief.visible
        sizing = sizing_turn and self._uses("size_filter")
        rough = self._sized(frame, mode.box) if sizing else mode.box
        sighting = self._assess(frame, look, rough, expected, may_carry=sizing_turn)

        if self._belief.visible:
            box = self._follow(frame, look, sighting, mode)
            if sizing:
                self._size.learn(rough.size)
        else:
            box = self._seek(frame, sighting, mode, expected)
        box = keep_in_frame(box, frame_size(frame))
        return self._report(box, self._belief.score, self._velocity, mode.spread, seconds)

    def _locate(self, look: Look, seconds: float, jolt: Array) -> Mode:
        response = look.response
        mode = self._swarm.step(response, self._box.size, seconds, jolt)
        self._internals = Internals(self._swarm.scattered, response.values, response.region)
        if self._uses("particles"):
            return mode
        return mode._replace(box=Box.around(response.best_position(), mode.box.size))

    def _sized(self, frame: Array, box: Box) -> Box:
        self._size.see(frame, box)
        return Box.around(box.centre, self._swarm.weigh_sizes(self._size.likelihood))

    def _assess(
        self, frame: Array, look: Look, rough: Box, expected: Box, may_carry: bool
    ) -> Sighting:
        """Judge the particles' choice, and update the belief."""
        leapt = clear_of(rough, expected)
        calm = self._usual_peak.share(look.response.value_at(rough.centre)) > CALM_PEAK
        if may_carry and calm and self._belief.sure and not leapt:
            self._sighting: Sighting = self._sighting.carried_to(rough)
        else:
            self._sighting = self._examine(frame, look, rough)
        if leapt and (self._sighting.nearer_a_rival or not self._belief.visible):
            self._belief.break_trail()
        self._belief.update(self._sighting.log_odds)
        return self._sighting

    def _follow(self, frame: Array, look: Look, sighting: Sighting, mode: Mode) -> Box:
        """The target is visible: move with it and learn it. Returns the box to report."""
        self._frames_seen += 1
        self._move(frame, self._refined(sighting, TRACKED_GAINS), mode.velocity)
        if self._frames_seen % LEARN_EVERY == 0:
            self._appearance.learn(look, self._box.centre)
        self._usual_peak.learn(look.response.value_at(sighting.rough.centre))
        clearly = self._belief.is_typical(sighting.log_odds)
        self._search.seen(self._box, clearly)
        box = self._refined(sighting, REPORTED_GAINS)
        if self._belief.sure and self._frames_seen % REMEMBER_EVERY == 1:
            self._refiner.remember(sighting.opinion, clearly)
            if clearly:
                self._views.add_own(sighting.opinion.keys)
                self._search.remember(frame, box)
        if self._belief.sure and self._scout.is_due(self._frames_seen) and self._uses("rivals"):
            self._scout.report(self._frames_seen, self._probe(frame), sighting, box)
        return box

    def _seek(self, frame: Array, here: Sighting, mode: Mode, expected: Box) -> Box:
        """The target is not visible: learn nothing, and go on with the best guess, returned."""
        if self._uses("search"):
            found = self._probe(frame)
            if self._belief.prefers(found.log_odds, here.log_odds, self._visibility.hidden_for):
                self._belief.break_trail()
                self._move(frame, self._refined(found, CANDIDATE_GAINS), np.zeros(2))
                self._swarm.gather_at(self._box, self._velocity)
                return self._refined(found, REPORTED_GAINS)
        last_seen = self._search.last_seen
        if self._belief.hopeless:
            self._refiner.recall_clear_view()
            self._move(
                frame, blend(expected, last_seen, *RESTORING_GAINS), self._velocity * COASTING_DRAG
            )
            self._swarm.gather_at(self._box, self._velocity)
            return self._box
        if here.opinion.presence > 0:
            self._move(frame, self._refined(here, CANDIDATE_GAINS), mode.velocity)
        else:
            self._move(frame, blend(mode.box, last_seen, *RESTORING_GAINS), mode.velocity)
        return self._refined(here, REPORTED_GAINS)

    def _probe(self, frame: Array) -> Sighting:
        """Examine the most promising place other than the one that is followed."""
        proposal = self._search.propose(frame, self._box, self._visibility.hidden_for)
        look = self._appearance.look(frame, proposal)
        centre = look.response.without(self._box).best_position()
        return self._examine(frame, look, Box.around(centre, proposal.size))

    def _examine(self, frame: Array, look: Look, rough: Box) -> Sighting:
        peak = look.response.value_at(rough.centre)
        return self._judge.weigh(rough, peak, self._refiner.examine(frame, rough))

    def _move(self, frame: Array, box: Box, velocity: Array) -> None:
        # Past the frame's edge a crop repeats the border, and a target there looks endless.
        whole = frame_size(frame)
        overhangs = np.abs(box.centre - whole / 2) > (whole - box.size) / 2
        size = np.where(overhangs, np.minimum(box.size, self._box.size), box.size)
        self._box, self._velocity = keep_in_frame(Box.around(box.centre, size), whole), velocity
        self._swarm.resize(self._box.size)

    def _refined(self, sighting: Sighting, gains: tuple[float, float]) -> Box:
        """The network's box counts as far as the network thinks that it is on the target."""
        trust = probability(sighting.opinion.presence) if self._uses("box_correction") else 0.0
        return blend(sighting.rough, sighting.opinion.box, trust * gains[0], trust * gains[1])

    def _uses(self, part: str) -> bool:
        return self.settings.without != part
