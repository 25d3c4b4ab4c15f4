"""3D detections, TF frames, the followed target's pose and odometry, and markers for rviz."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, PoseStamped, Quaternion, Transform, TransformStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from deeptrack_ros.geometry.ranging import Position
from deeptrack_ros.geometry.rigid import IDENTITY, Rigid, quaternion_of
from deeptrack_ros.geometry.views import Located, Placed
from deeptrack_ros.media.spatial_messages import (
    detections_3d_message,
    odometry_message,
    pose_message,
)
from deeptrack_ros.ros.messages import compose
from deeptrack_ros.ros.wiring import Wiring
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array

TRAIL = 60
# A target that is lost or removed fades from rviz by itself.
LIFETIME = Duration(nanosec=500_000_000)
# In standard deviations: the width of the ellipsoid that holds 95% of a 3D Gaussian.
ELLIPSOID_95 = 2 * 2.796
LABEL_HEIGHT, TRAIL_WIDTH = 0.1, 0.01
# rviz reads a text marker's scale.x as the width of a space. Left at 0, a space is a metre wide.
LABEL_SCALE = (0.4 * LABEL_HEIGHT, LABEL_HEIGHT, LABEL_HEIGHT)


def frame_name(node_name: str, id: str) -> str:
    """Different ids give different names, of letters, digits and underscores only."""
    plain = re.sub(rb"[^A-Za-z0-9]", lambda match: b"_%02x" % match[0][0], id.encode())
    return f"{node_name.lstrip('/')}/target_{plain.decode()}"


class Outputs3D:
    def __init__(self, wiring: Wiring) -> None:
        self._name: str = wiring.node.get_fully_qualified_name()
        self._detections = wiring.publisher(Detection3DArray, "~/detections_3d")
        self._transforms = wiring.publisher(TFMessage, "/tf", 100)
        self._markers = wiring.publisher(MarkerArray, "~/markers")
        self._pose = wiring.publisher(PoseStamped, "~/pose")
        self._odometry = wiring.publisher(Odometry, "~/odometry")
        self._trails: dict[str, deque[Point]] = {}

    def publish(self, located: Sequence[Located], placed: Sequence[Placed]) -> None:
        for frame in located:
            self._publish_positions(frame)
        for each in placed:
            self._publish_pose(each)

    def _publish_positions(self, located: Located) -> None:
        header, found = located.view.header, located.positions
        self._trails = {r.id: self._trails.get(r.id, deque(maxlen=TRAIL)) for r, _ in found}
        if not found:
            return
        self._detections.publish(detections_3d_message(compose, located))
        if header.frame_id:  # tf2 refuses a transform with no parent, loudly.
            transforms = [
                _transform(header, frame_name(self._name, r.id), Rigid(IDENTITY.rotation, p.point))
                for r, p in found
            ]
            self._transforms.publish(TFMessage(transforms=transforms))
        if self._markers.get_subscription_count():
            markers = [marker for pair in found for marker in self._draw(header, *pair)]
            self._markers.publish(MarkerArray(markers=markers))

    def _publish_pose(self, placed: Placed) -> None:
        pose = pose_message(compose, placed)
        transform = _transform(pose.header, f"{self._name.lstrip('/')}/target", placed.pose)
        self._pose.publish(pose)
        self._transforms.publish(TFMessage(transforms=[transform]))
        self._odometry.publish(odometry_message(compose, placed))

    def _draw(self, header: Header, report: Report, position: Position) -> list[Marker]:
        point, size, covariance = position
        trail = self._trails[report.id]
        trail.append(compose.xyz("Point", point))

        def marker(kind: int, place: Array, scale: Any, alpha: float, **fields: Any) -> Marker:
            return Marker(
                header=header,
                ns=frame_name(self._name, report.id),
                id=kind,
                type=kind,
                pose=compose.pose(place),
                scale=compose.xyz("Vector3", scale),
                color=ColorRGBA(r=0.25, g=0.85, b=0.3, a=alpha),
                lifetime=LIFETIME,
                **fields,
            )

        variances, axes = np.linalg.eigh(covariance)
        uncertainty = marker(Marker.SPHERE, point, ELLIPSOID_95 * np.sqrt(variances.clip(0)), 0.6)
        uncertainty.pose.orientation = _quaternion(axes * np.sign(np.linalg.det(axes)))
        above = point - (0, size[1] / 2 + LABEL_HEIGHT, 0)
        text = f"{report.class_id} {report.id} {np.linalg.norm(point):.2f} m".lstrip()
        return [
            marker(Marker.CUBE, point, size, 0.3),
            marker(Marker.TEXT_VIEW_FACING, above, LABEL_SCALE, 1.0, text=text),
            marker(
                Marker.LINE_STRIP, np.zeros(3), (TRAIL_WIDTH, 0), 1.0, points=[trail[0], *trail]
            ),
            uncertainty,
        ]


def _transform(header: Header, child: str, pose: Rigid) -> TransformStamped:
    translation, rotation = compose.xyz("Vector3", pose.translation), _quaternion(pose.rotation)
    transform = Transform(translation=translation, rotation=rotation)
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


def _quaternion(rotation: Array) -> Quaternion:
    x, y, z, w = quaternion_of(rotation).tolist()
    return Quaternion(x=x, y=y, z=z, w=w)
