"""The trackers, by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from deeptrack_ros.settings import Declaration
from deeptrack_ros.trackers.settings import (
    DcpfSettings,
    FusionSettings,
    HcftSettings,
    TrackerSettings,
    TwoStreamSettings,
)

if TYPE_CHECKING:
    from deeptrack_ros.trackers.neural import NeuralTracker


class TrackerKind(NamedTuple):
    settings: type[TrackerSettings]
    class_name: str
    """In the module of the tracker's name, which is imported on use because torch is slow."""


TRACKERS = {
    "fusion": TrackerKind(FusionSettings, "FusionTracker"),
    "hcft": TrackerKind(HcftSettings, "HcftTracker"),
    "dcpf": TrackerKind(DcpfSettings, "DcpfTracker"),
    "two_stream": TrackerKind(TwoStreamSettings, "TwoStreamTracker"),
}
TRACKER_CHOICE = Declaration("fusion", "The tracking method.", choices=tuple(TRACKERS))


def create_tracker(name: str = TRACKER_CHOICE.default, **settings: Any) -> "NeuralTracker":
    """Load a tracker and warm it up. Any of its settings can be given as a keyword."""
    name = TRACKER_CHOICE.check("tracker", name)
    kind = TRACKERS[name]
    checked = kind.settings.from_values(settings)
    tracker = getattr(import_module(f"{__name__}.{name}"), kind.class_name)(checked)
    tracker.warm_up()
    return tracker
