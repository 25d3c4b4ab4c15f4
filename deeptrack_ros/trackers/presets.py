"""How much work `fusion` does. Every preset runs the same code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """A *study* is a frame that gets the networks; a *glance* is one that gets a template only."""

    input_side: int
    """Of the search window, in pixels; a multiple of 32."""
    glances: int
    """The most glances in a row."""
    likeness: float
    """The correlation with the last study that a glance needs."""
    learn_every: int
    """Studies between two lessons for the filters."""
    size_every: int
    """Studies between two runs of the size filter."""
    carry: bool
    """Whether a calm study that ran the size filter may keep the box network's last verdict."""
    scout_stretch: float
    """Stretches the gaps between two looks for look-alikes."""
    second_opinions: int
    """Further runs of the box network, each on the last one's box."""
    camera_motion: bool = True


PRESETS = {
    "fast": Preset(128, 5, 0.7, 2, 2, True, 2.0, 0),
    "balanced": Preset(128, 2, 0.85, 2, 2, False, 1.0, 0),
    "accurate": Preset(192, 0, 1.0, 2, 2, False, 1.0, 0),
}
