"""The trackers, by name."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from deeptrack_ros.errors import ModelError
from deeptrack_ros.settings import Declaration
from deeptrack_ros.trackers.settings import (
    DcpfSettings,
    FusionSettings,
    HcftSettings,
    TrackerSettings,
    TwoStreamSettings,
)

if TYPE_CHECKING:
    from deeptrack_ros.trackers.base import Tracker


class TrackerKind(NamedTuple):
    settings: type[TrackerSettings]
    location: str
    """Its module and class. It is imported on use, because torch is slow to import."""


TRACKERS = {
    "fusion": TrackerKind(FusionSettings, "fusion.tracker:FusionTracker"),
    "hcft": TrackerKind(HcftSettings, "hcft:HcftTracker"),
    "dcpf": TrackerKind(DcpfSettings, "dcpf:DcpfTracker"),
    "two_stream": TrackerKind(TwoStreamSettings, "two_stream.tracker:TwoStreamTracker"),
}
TRACKER_CHOICE = Declaration("fusion", "The tracking method.", choices=tuple(TRACKERS))


def tracker_class(name: str) -> Any:
    try:
        return resolve_name(f"{__name__}.{TRACKERS[name].location}")
    except ModuleNotFoundError as error:
        options, extra = ("", "") if name == "fusion" else (" --papers", "[papers]")
        raise ModelError(
            f"{name} needs {error.name}, which is not installed. In deeptrack_ros's folder, run "
            f"`scripts/setup{options}`, or `pip install '.{extra}'`."
        ) from None


def create_tracker(name: str = TRACKER_CHOICE.default, **settings: Any) -> "Tracker":
    """Load a tracker and warm it up. Any of its settings can be given as a keyword."""
    name = TRACKER_CHOICE.check("tracker", name)
    kind = TRACKERS[name]
    checked = kind.settings.from_values(settings)
    tracker = tracker_class(name)(checked)
    tracker.warm_up()
    return tracker
