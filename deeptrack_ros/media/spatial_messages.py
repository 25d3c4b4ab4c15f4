"""A locator's results as the node's messages, in rclpy's classes or in a bag's."""

from typing import Any

import numpy as np

from deeptrack_ros.geometry.rigid import quaternion_of
from deeptrack_ros.geometry.views import Located, Placed
from deeptrack_ros.media.messages import Composer
from deeptrack_ros.types import Array, State

# The type of each of the node's topics that holds one.
SPATIAL_TOPICS = {
    "bearing": "geometry_msgs/msg/Vector3Stamped",
    "predicted_bearing": "geometry_msgs/msg/Vector3Stamped",
    "detections_3d": "vision_msgs/msg/Detection3DArray",
    "pose": "geometry_msgs/msg/PoseStamped",
    "odometry": "nav_msgs/msg/Odometry",
}
# None once the target is lost: a gimbal would go on turning after a guess.
BEARING_TOPICS = {State.TRACKING: "bearing", State.OCCLUDED: "predicted_bearing"}
# The variance that says of an orientation, or its rate, that it is not measured.
UNKNOWN = 1e6


def bearing_message(compose: Composer, header: Any, ray: Array) -> Any:
    vector = compose.xyz("Vector3", ray)
    return compose.make("geometry_msgs/Vector3Stamped", header=header, vector=vector)


def detections_3d_message(compose: Composer, located: Located) -> Any:
    header = located.view.header
    detections = [
        compose.make(
            "vision_msgs/Detection3D",
            header=header,
            results=[compose.result(report, point, covariance)],
            bbox=compose.make(
                "vision_msgs/BoundingBox3D",
                center=compose.pose(point),
                size=compose.xyz("Vector3", size),
            ),
            id=report.id,
        )
        for report, (point, size, covariance) in located.positions
    ]
    return compose.make("vision_msgs/Detection3DArray", header=header, detections=detections)


def pose_message(compose: Composer, placed: Placed) -> Any:
    stamp, pose = placed.view.header.stamp, compose.pose(placed.pose.translation)
    x, y, z, w = quaternion_of(placed.pose.rotation).tolist()
    pose.orientation = compose.make("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)
    header = compose.make("std_msgs/Header", stamp=stamp, frame_id=placed.frame_id)
    return compose.make("geometry_msgs/PoseStamped", header=header, pose=pose)


def odometry_message(compose: Composer, placed: Placed) -> Any:
    stamped = pose_message(compose, placed)
    linear, angular = (compose.xyz("Vector3", v) for v in (placed.velocity, np.zeros(3)))
    return compose.make(
        "nav_msgs/Odometry",
        header=stamped.header,
        child_frame_id=placed.frame_id,  # A twist is given in this frame.
        pose=compose.make(
            "geometry_msgs/PoseWithCovariance",
            pose=stamped.pose,
            covariance=_with_unknown_angles(placed.covariance[:3, :3]),
        ),
        twist=compose.make(
            "geometry_msgs/TwistWithCovariance",
            twist=compose.make("geometry_msgs/Twist", linear=linear, angular=angular),
            covariance=_with_unknown_angles(placed.covariance[3:, 3:]),
        ),
    )


def _with_unknown_angles(linear: Array) -> Array:
    full = UNKNOWN * np.eye(6)
    full[:3, :3] = linear
    return full.ravel()
