"""rclpy's classes for the messages that `media.messages` composes."""

from functools import cache
from importlib import import_module
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from deeptrack_ros.media.messages import Composer
from deeptrack_ros.types import Box

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@cache
def class_of(type_name: str) -> Any:
    package, _, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


compose = Composer(class_of)


def detection_of_box(box: Box, header: Header, id: str = "") -> Detection2D:
    return Detection2D(header=header, id=id, bbox=compose.bounding_box(box))
