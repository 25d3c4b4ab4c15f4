"""Between messages and a session's values. The messages may be rclpy's, or read from a bag."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from deeptrack_ros.errors import InputError
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array, Box, Detection

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
DETECTIONS = "vision_msgs/msg/Detection2DArray"
JPEG_FORMAT = "bgr8; jpeg compressed bgr8"


def seconds_of(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def box_of_roi(roi: Any) -> Box:
    return Box(roi.x_offset, roi.y_offset, roi.width, roi.height)


def box_of_detection(detection: Any) -> Box:
    """The upright box around the detection's, which `theta` may turn."""
    centre, w, h = detection.bbox.center.position, detection.bbox.size_x, detection.bbox.size_y
    if (theta := detection.bbox.center.theta) and w > 0 and h > 0:  # A bad size stays bad.
        cos, sin = (
            abs(f(theta)) if math.isfinite(theta) else math.nan for f in (math.cos, math.sin)
        )
        w, h = w * cos + h * sin, w * sin + h * cos
    return Box(centre.x - w / 2, centre.y - h / 2, w, h)


def _best_guess(message: Any) -> Detection:
    """A detector that gives no hypothesis is taken at its word."""
    best = max((r.hypothesis for r in message.results), key=lambda h: h.score, default=None)
    return Detection(box_of_detection(message), *((best.class_id, best.score) if best else ("", 1)))


def _take_detection(session: Session, message: Any) -> None:
    box, class_id, _ = _best_guess(message)
    session.request(Request(box, message.id, class_id, seconds_of(message.header.stamp)))


def _take_detections(session: Session, message: Any) -> None:
    # Some detectors stamp only the array, and some only its members.
    stamps = (seconds_of(m.header.stamp) for m in (message, *message.detections))
    session.suggest(list(map(_best_guess, message.detections)), next(filter(None, stamps), 0.0))


def _take_point(session: Session, message: Any) -> None:
    point = message.point
    if point.z:  # rviz's Publish Point sends a place in the world.
        raise InputError(f"x and y must be a pixel of the image, and z 0, not {point.z:g}")
    session.request_at(np.array([point.x, point.y]), seconds_of(message.header.stamp))


class Input(NamedTuple):
    type_name: str
    take: Callable[[Session, Any], None]


INPUTS = {
    "~/init_roi": Input(
        "sensor_msgs/msg/RegionOfInterest",
        lambda session, roi: session.request(Request(box_of_roi(roi))),
    ),
    "~/init_detection": Input("vision_msgs/msg/Detection2D", _take_detection),
    "~/init_point": Input("geometry_msgs/msg/PointStamped", _take_point),
    "~/remove": Input("std_msgs/msg/String", lambda session, id: session.remove(id.data)),
    "detector": Input(DETECTIONS, _take_detections),
}


class Composer:
    """Every field is given, as a bag's classes need. Jazzy garbles numbers that are not floats."""

    def __init__(self, class_of: Callable[[str], Any]) -> None:
        self._class_of = class_of

    def make(self, name: str, /, **fields: Any) -> Any:
        return self._class_of(name.replace("/", "/msg/"))(**fields)

    def detections(self, header: Any, reports: Sequence[Report]) -> Any:
        found = [self._detection(header, report) for report in reports if report.estimate.visible]
        return self.make("vision_msgs/Detection2DArray", header=header, detections=found)

    def result(self, report: Report, point: Array, covariance: Array) -> Any:
        """The class and score, with a position of two or three dimensions and its covariance."""
        count, full = len(point), np.zeros((6, 6))
        full[:count, :count] = covariance
        score = float(report.estimate.score)
        return self.make(
            "vision_msgs/ObjectHypothesisWithPose",
            hypothesis=self.make(
                "vision_msgs/ObjectHypothesis", class_id=report.class_id, score=score
            ),
            pose=self.make(
                "geometry_msgs/PoseWithCovariance", pose=self.pose(point), covariance=full.ravel()
            ),
        )

    def pose(self, point: Array) -> Any:
        upright = self.make("geometry_msgs/Quaternion", x=0.0, y=0.0, z=0.0, w=1.0)
        position = self.xyz("Point", point)
        return self.make("geometry_msgs/Pose", position=position, orientation=upright)

    def xyz(self, kind: str, values: Array) -> Any:
        x, y, z = [*map(float, values), 0.0][:3]
        return self.make(f"geometry_msgs/{kind}", x=x, y=y, z=z)

    def bounding_box(self, box: Box) -> Any:
        x, y = box.centre.tolist()
        position = self.make("vision_msgs/Point2D", x=x, y=y)
        centre = self.make("vision_msgs/Pose2D", position=position, theta=0.0)
        return self.make(
            "vision_msgs/BoundingBox2D", center=centre, size_x=float(box.w), size_y=float(box.h)
        )

    def _detection(self, header: Any, report: Report) -> Any:
        box = report.estimate.box
        return self.make(
            "vision_msgs/Detection2D",
            header=header,
            results=[self.result(report, box.centre, report.estimate.covariance)],
            bbox=self.bounding_box(box),
            id=report.id,
        )
