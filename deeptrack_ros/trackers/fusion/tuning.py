"""Every hand-set value in `fusion`. Lengths are in target sizes, and times in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # How much work is done. The presets differ only in these.
    search_side: int = 128
    """Of the search window, in pixels; a multiple of 16."""
    template_steps: int = 2
    """The most frames in a row that skip the networks."""
    template_match: float = 0.88
    """The correlation with the last keyframe that such a frame needs."""
    mining_period: float = 0.5
    """Between two looks for distractors away from the target."""

    # Candidates.
    unchanged_match: float = 0.97
    """At this correlation a target keeps its box, so that the locator's errors do not add up."""
    most_candidates: int = 5
    target_peak: float = 0.1
    object_peak: float = 0.42
    same_object: float = 0.72
    """Two peaks are one candidate if their boxes share this much of the smaller one's area."""
    agreement: float = 0.55
    """The overlap at which a detection or a candidate bears out the box."""

    # Motion, of the particles and of the tracks.
    ego_match: float = 0.2
    """The phase correlation that shows two frames to be one scene, shifted."""
    position_noise: float = 0.14
    diffusion: float = 0.55
    """How far from its prediction a thing is after a second."""
    velocity_time: float = 0.25
    """Velocities are averaged over this long."""
    coasting_time: float = 1.5
    """The velocity of a thing that is not seen fades over this long."""
    size_gain: float = 0.7

    # Association.
    match_odds: float = 5.0
    """The log-odds that a candidate continues a track that predicted it perfectly."""
    settled_match: float = 0.6
    """The probability at which a match is taken as certain."""
    unknown_standing: float = 0.08
    """Of a track that is neither the target's nor a distractor's, against one that is."""
    size_noise: float = 0.3
    identity_weight: float = 10.0
    usual_likeness: float = 0.8
    """Of two views of one object."""
    merged_gain: float = 0.15
    """How far a track follows a box that may hold two objects. For the rest, it coasts."""
    merge_time: float = 0.6
    descriptor_rate: float = 0.25
    most_tracks: int = 24
    apart: float = 0.25
    """Boxes that share less of the smaller one's area hold different things."""

    # Memory.
    sure: float = 0.85
    """The score above which the target is learned, and what stands beside it is a distractor."""
    clear_visibility: float = 0.7
    view_period: float = 0.19
    first_anchors: int = 3
    most_views: int = 12
    usual_rate: float = 0.02

    # Search.
    plausible: float = 0.03
    """A candidate with this score is looked at again, and is the best guess."""
    search_zoom: float = 1.5
    search_reach: float = 3.0
    revisit_time: float = 1.0


PRESETS = {
    "fast": Tuning(template_steps=5, template_match=0.8, mining_period=1.0),
    "balanced": Tuning(),
    "accurate": Tuning(template_steps=0, mining_period=0.2),
}
