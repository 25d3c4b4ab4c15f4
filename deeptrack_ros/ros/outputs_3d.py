"""3D detections, TF frames, the followed target's pose and odometry, and markers for rviz."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Transform, TransformStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from deeptrack_ros.geometry.ranging import Position
from deeptrack_ros.geometry.rigid import IDENTITY, Rigid, quaternion_of
from deeptrack_ros.geometry.views import Located, Placed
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
# The variance that says of an orientation, or its rate, that it is not measured.
UNKNOWN = 1e6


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
        for view, positions in located:
            self._publish_positions(view.header, positions)
        for each in placed:
            self._publish_pose(each)

    def _publish_positions(self, header: Header, found: Sequence[tuple[Report, Position]]) -> None:
        self._trails = {r.id: self._trails.get(r.id, deque(maxlen=TRAIL)) for r, _ in found}
        if not found:
            return
        detections = [_detection(header, *pair) for pair in found]
        self._detections.publish(Detection3DArray(header=header, detections=detections))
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
        header = Header(stamp=placed.view.header.stamp, frame_id=placed.frame_id)
        transform = _transform(header, f"{self._name.lstrip('/')}/target", placed.pose)
        position = compose.xyz("Point", placed.pose.translation)
        pose = Pose(position=position, orientation=transform.transform.rotation)
        self._pose.publish(PoseStamped(header=header, pose=pose))
        self._transforms.publish(TFMessage(transforms=[transform]))
        # A twist is given in child_frame_id, so that is the fixed frame too.
        odometry = Odometry(header=header, child_frame_id=placed.frame_id)
        odometry.pose.pose = pose
        odometry.pose.covariance = _with_unknown_angles(placed.covariance[:3, :3])
        odometry.twist.twist.linear = compose.xyz("Vector3", placed.velocity)
        odometry.twist.covariance = _with_unknown_angles(placed.covariance[3:, 3:])
        self._odometry.publish(odometry)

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


def _detection(header: Header, report: Report, position: Position) -> Detection3D:
    point, size, covariance = position
    return Detection3D(
        header=header,
        results=[compose.result(report, point, covariance)],
        bbox=BoundingBox3D(center=compose.pose(point), size=compose.xyz("Vector3", size)),
        id=report.id,
    )


def _transform(header: Header, child: str, pose: Rigid) -> TransformStamped:
    translation, rotation = compose.xyz("Vector3", pose.translation), _quaternion(pose.rotation)
    transform = Transform(translation=translation, rotation=rotation)
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


def _quaternion(rotation: Array) -> Quaternion:
    x, y, z, w = quaternion_of(rotation).tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def _with_unknown_angles(linear: Array) -> Array:
    full = UNKNOWN * np.eye(6)
    full[:3, :3] = linear
    return full.ravel()
