"""The values that pass between the stages of locating a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from deeptrack_ros.geometry.ranging import Position
from deeptrack_ros.geometry.rigid import Rigid
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array


@dataclass(frozen=True, eq=False)
class View:
    """A frame that has been tracked, without its pixels."""

    header: Any
    stamp: float
    time: float
    """On the session's clock."""
    size: Array
    reports: Sequence[Report]
    followed: Report | None


class Located(NamedTuple):
    """The targets of one frame that have a range."""

    view: View
    positions: list[tuple[Report, Position]]


class Placed(NamedTuple):
    """The followed target, in the fixed frame."""

    view: View
    frame_id: str
    pose: Rigid
    """Filtered. It is level, and faces away from the camera."""
    velocity: Array
    covariance: Array
    """6x6: of the position, then the velocity."""
