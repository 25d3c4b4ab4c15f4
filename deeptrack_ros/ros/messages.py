"""Between ROS messages and the tracker's own values."""

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from deeptrack_ros.boxes import as_box
from deeptrack_ros.targets.session import Target
from deeptrack_ros.types import Box

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def seconds_of(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def box_of_roi(roi: RegionOfInterest) -> Box:
    return as_box((roi.x_offset, roi.y_offset, roi.width, roi.height))


def roi_of_box(box: Box) -> RegionOfInterest:
    x, y, w, h = (round(value) for value in box)
    return RegionOfInterest(x_offset=x, y_offset=y, width=w, height=h)


def box_of_detection(detection: Detection2D) -> Box:
    centre, w, h = detection.bbox.center.position, detection.bbox.size_x, detection.bbox.size_y
    return Box(centre.x - w / 2, centre.y - h / 2, w, h)


def detection_of(target: Target, header: Header) -> Detection2D:
    # Jazzy sends anything but a Python float in a float64 field as garbage.
    box, result = target.estimate.box, ObjectHypothesisWithPose()
    result.hypothesis.score = float(target.estimate.score)
    detection = Detection2D(header=header, id=target.id, results=[result])
    detection.bbox.center.position.x, detection.bbox.center.position.y = map(float, box.centre)
    detection.bbox.size_x, detection.bbox.size_y = map(float, box.size)
    return detection
