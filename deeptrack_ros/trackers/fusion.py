"""The default tracker. docs/fusion.md explains its design."""

from pathlib import Path

import numpy as np

from deeptrack_ros.boxes import blend, clear_of, keep_in_frame
from deeptrack_ros.features.catalogue import DEFAULT_BACKBONE
from deeptrack_ros.features.graph import backbone_graph
from deeptrack_ros.parts.appearance import Appearance, Look
from deeptrack_ros.parts.audit import Audit
from deeptrack_ros.parts.belief import Belief
from deeptrack_ros.parts.box_refiner import WEIGHTS, BoxRefiner, refiner_graph
from deeptrack_ros.parts.camera_motion import CameraMotion
from deeptrack_ros.parts.glance import Glance
from deeptrack_ros.parts.inspector import Inspector
from deeptrack_ros.parts.judge import Sighting
from deeptrack_ros.parts.particle_filter import LONGEST_COAST, VELOCITY_GAIN
from deeptrack_ros.parts.scout import Scout
from deeptrack_ros.parts.size_filter import SizeFilter
from deeptrack_ros.parts.swarm import Mode, Swarm
from deeptrack_ros.parts.visibility import probability
from deeptrack_ros.trackers.neural import NeuralTracker
from deeptrack_ros.trackers.presets import PRESETS
from deeptrack_ros.trackers.settings import FusionSettings
from deeptrack_ros.types import Array, Box, Estimate, Internals, frame_size

# The window leads the last centre by this share of the step that its velocity predicts.
LEAD = 0.5
COASTING_DRAG = 0.9
# How far a box moves to the box network's, in centre and in size. Little is fed back while the
# target is visible, because the network alone slowly takes in the target's neighbours.
REPORTED_GAINS = (0.85, 0.5)
SECOND_GAINS = (0.5, 0.3)
TRACKED_GAINS = (0.0, 0.15)
CANDIDATE_GAINS = (0.5, 0.7)
# With nothing to go on, the box returns to the size at which the target was last seen clearly.
RESTORING_GAINS = (0.0, 0.1)
# A study is calm while its peak is at least this share of the usual height.
CALM_PEAK = 0.85
# A hopeless place stays so, without the box network, while its peak is under this share.
BARREN_PEAK = 0.35
# The filters learn every so many studies. A view is kept every so many frames, at this score.
LEARN_EVERY, REMEMBER_EVERY, REMEMBER_ABOVE = 2, 10, 0.67


class FusionTracker(NeuralTracker):
    settings: FusionSettings

    def __init__(self, settings: FusionSettings) -> None:
        backbone = backbone_graph(DEFAULT_BACKBONE, settings.weights_dir)
        box_weights = Path(settings.box_weights or WEIGHTS).expanduser()
        super().__init__(settings, backbone, refiner_graph(backbone, box_weights))
        self._preset = PRESETS[settings.preset]

    def _start(self, frame: Array, box: Box) -> None:
        settings = self.settings
        self._refiner = BoxRefiner(self._runtimes[1], frame, box)
        self._inspector = Inspector(self._refiner)
        self._scout = Scout(self._inspector, self._preset.scout_stretch)
        self._audit = Audit(self._refiner, box)
        self._belief, self._camera = Belief(), CameraMotion(frame)
        self._swarm = Swarm(settings.particles, settings.resample_below, box, self._random)
        self._velocity = np.zeros(2)
        self._learn_afresh(frame, box)

    def _learn_afresh(self, frame: Array, box: Box) -> None:
        side = self._preset.input_side
        self._appearance = Appearance(self._backbone, side, frame, box, self._uses)
        self._size = SizeFilter(frame, box, self._backbone.device)
        self._inspector.start_from(self._appearance, frame, box)
        self._box = box
        self._swarm.gather_at(box, self._velocity)
        self._glance: Glance | None = None
        self._glances = self._studies = self._hidden_frames = self._until_remembering = 0

    def _step(self, frame: Array, seconds: float) -> Estimate:
        self._camera.wait(seconds)
        self._until_remembering -= 1
        self._inspector.judge.rivals.other_targets = self._taken
        step = self._velocity * min(seconds, LONGEST_COAST)
        surprise = self._glance.find(frame, self._last.box.moved(step)) if self._glance else None
        if surprise is not None and self._glances < self._preset.glances:
            self._glances += 1
            box = self._carry(frame, step + surprise, seconds)
        else:
            self._glances = 0
            box = keep_in_frame(self._study(frame, step, surprise, seconds), frame_size(frame))
            wanted = self._belief.sure and self._uses("glances")
            self._glance = Glance(frame, box, self._preset.likeness) if wanted else None
        if self._belief.sure:
            box = self._take_stock(frame, box)
        return self._report(box, self._belief.score, self._velocity, self._spread, seconds)

    def _take_stock(self, frame: Array, box: Box) -> Box:
        """Now and then, look for look-alikes, and check that the box holds the whole target."""
        if self._uses("rivals"):
            self._scout.step(frame, box, self._sighting.log_odds, busy=not self._glances)
        if self._uses("audit") and (whole := self._audit.better_box(frame, box)):
            box = keep_in_frame(whole, frame_size(frame))
            self._learn_afresh(frame, box)
        return box

    def _recognises(self, frame: Array, box: Box) -> bool:
        sighting = self._inspector.examine(frame, self._appearance.look(frame, box), box)
        return self._belief.would_take(sighting)

    def _carry(self, frame: Array, step: Array, seconds: float) -> Box:
        """The target looks as it did, so the last study's verdict stands."""
        self._box = keep_in_frame(self._box.moved(step), frame_size(frame))
        self._velocity = self._velocity + VELOCITY_GAIN * (step / seconds - self._velocity)
        self._swarm.carry(step, self._velocity)
        return keep_in_frame(self._last.box.moved(step), frame_size(frame))

    def _study(self, frame: Array, step: Array, surprise: Array | None, seconds: float) -> Box:
        """`step` is the predicted move, and `surprise` what a glance saw beyond it."""
        watching = self._preset.camera_motion and self._uses("camera_motion")
        jolt = self._camera.jolt(frame) if watching else np.zeros(2)
        jolt = jolt if surprise is None else surprise
        expected = self._box.moved(step + jolt)
        self._inspector.judge.follow_others(frame, expected if self._belief.visible else None)
        look = self._appearance.look(frame, self._box.moved(LEAD * step + jolt))
        mode = self._locate(look, seconds, jolt)

        sizing_turn = (self._studies + 1) % self._preset.size_every == 0 and self._belief.visible
        sizing = sizing_turn and self._uses("size_filter")
        rough = self._sized(frame, mode.box) if sizing else mode.box
        self._assess(
            frame,
            look,
            rough,
            expected,
            may_carry=sizing_turn and self._preset.carry and self._studies > 0,
        )
        if not self._belief.visible:
            return self._seek(frame, mode, expected)
        if sizing:
            self._size.learn(rough.size)
        return self._follow(frame, look, mode)

    def _locate(self, look: Look, seconds: float, jolt: Array) -> Mode:
        response = look.response
        mode = self._swarm.step(response, self._box.size, seconds, jolt)
        self._spread = mode.spread
        self._internals = Internals(self._swarm.scattered, response.values, response.region)
        if self._uses("particles"):
            return mode
        return mode._replace(box=Box.around(response.best_position(), mode.box.size))

    def _sized(self, frame: Array, box: Box) -> Box:
        self._size.see(frame, box)
        return Box.around(box.centre, self._swarm.weigh_sizes(self._size.likelihood))

    def _assess(self, frame: Array, look: Look, rough: Box, expected: Box, may_carry: bool) -> None:
        """Judge the particles' choice, and update the belief."""
        leapt = clear_of(rough, expected)
        peak = self._inspector.peak_share(look, rough)
        calm = may_carry and peak > CALM_PEAK and self._belief.sure and not leapt
        if calm or (self._belief.hopeless and peak < BARREN_PEAK):
            self._sighting: Sighting = self._sighting.carried_to(rough)
        else:
            self._sighting = self._inspector.examine(frame, look, rough)
        if leapt and (self._sighting.nearer_a_rival or not self._belief.visible):
            self._belief.break_trail()
        self._belief.crowded = self._inspector.judge.rivals.any_seen
        self._belief.update(self._sighting, self._visibility.hidden_for)

    def _follow(self, frame: Array, look: Look, mode: Mode) -> Box:
        """The target is visible: move with it and learn it. Returns the box to report."""
        sighting, judge, search = self._sighting, self._inspector.judge, self._inspector.search
        self._studies += 1
        self._move(frame, self._refined(sighting, TRACKED_GAINS), mode.velocity)
        if self._studies % LEARN_EVERY == 0:
            self._appearance.learn(look, self._box.centre)
        judge.usual_peak.learn(look.response.value_at(sighting.rough.centre))
        clearly = self._belief.is_typical(sighting.log_odds)
        search.seen(self._box, clearly)
        box = self._refined(sighting, REPORTED_GAINS)
        for _ in range(self._preset.second_opinions):
            box = blend(box, self._refiner.examine(frame, box).box, *SECOND_GAINS)
        if self._belief.score > REMEMBER_ABOVE and self._until_remembering <= 0:
            self._until_remembering = REMEMBER_EVERY
            self._refiner.remember(sighting.opinion, clearly)
            if clearly:
                judge.views.add_own(sighting.opinion.keys)
                search.remember(frame, box)
        return box

    def _seek(self, frame: Array, mode: Mode, expected: Box) -> Box:
        """The target is not visible: learn nothing, and go on with the best guess, returned."""
        inspector, hidden_for = self._inspector, self._visibility.hidden_for
        here = inspector.note_if_suspect(frame, self._sighting, hidden_for)
        due = self._belief.hopeless or self._hidden_frames % self._preset.search_every == 0
        self._hidden_frames += 1
        found = (
            inspector.probe(frame, self._box, hidden_for) if due and self._uses("search") else None
        )
        found = found and inspector.note_if_suspect(frame, found, hidden_for)
        if found and self._belief.prefers(found, here, hidden_for):
            self._belief.break_trail()
            self._move(frame, self._refined(found, CANDIDATE_GAINS), np.zeros(2))
            self._swarm.gather_at(self._box, self._velocity)
            return self._refined(found, REPORTED_GAINS)
        last_seen = self._inspector.search.last_seen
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
