"""How much work `fusion` does. Every preset runs the same code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """A *study* is a frame that gets the networks; a *glance* is one that gets a template only."""

    input_side: int = 128
    """Of the search window, in pixels; a multiple of 32."""
    glances: int = 2
    """The most glances in a row."""
    likeness: float = 0.85
    """The correlation with the last study that a glance needs."""
    size_every: int = 2
    """The size filter runs on one study in so many."""
    carry: bool = False
    """Whether a calm study that runs the size filter may keep the box network's last verdict."""
    second_opinions: int = 0
    """Further runs of the box network, each on the last one's box."""
    camera_motion: bool = True
    scout_stretch: float = 1.0
    """Stretches the gaps between two looks for look-alikes."""
    search_every: int = 1
    """While the place that is followed has some hope, the search runs on one frame in so many."""


PRESETS = {
    "fast": Preset(
        glances=12, likeness=0.74, carry=True, camera_motion=False, scout_stretch=4, search_every=2
    ),
    "balanced": Preset(),
    "accurate": Preset(input_side=192, likeness=0.9, size_every=1, second_opinions=2),
}
