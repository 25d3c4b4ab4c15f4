"""yolo_ros's detections, which have a message type of their own."""

from types import SimpleNamespace
from typing import Any

from deeptrack_ros.media.messages import box_of_detection, seconds_of
from deeptrack_ros.targets.session import Session
from deeptrack_ros.types import Detection

YOLO_DETECTIONS = "yolo_msgs/msg/DetectionArray"


def take_yolo_detections(session: Session, message: Any) -> None:
    session.suggest(list(map(_detection, message.detections)), seconds_of(message.header.stamp))


def _detection(found: Any) -> Detection:
    """The box differs from a Detection2D's only in how it holds its size."""
    centre, size = found.bbox.center, found.bbox.size
    bbox = SimpleNamespace(center=centre, size_x=size.x, size_y=size.y)
    box = box_of_detection(SimpleNamespace(bbox=bbox))
    return Detection(box, found.class_name or str(found.class_id), found.score)
