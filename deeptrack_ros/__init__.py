"""Single-object tracking with a CNN and a particle filter. This level needs no ROS."""

from deeptrack_ros.errors import DeeptrackError, InputError, ModelError, SettingError
from deeptrack_ros.trackers import create_tracker
from deeptrack_ros.trackers.base import Tracker
from deeptrack_ros.types import Box, Estimate, State

__all__ = [
    "Box",
    "DeeptrackError",
    "Estimate",
    "InputError",
    "ModelError",
    "SettingError",
    "State",
    "Tracker",
    "create_tracker",
]
