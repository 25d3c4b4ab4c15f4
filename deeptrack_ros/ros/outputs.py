"""The topics that say where the targets are in the image."""

from collections.abc import Sequence

from geometry_msgs.msg import Vector3Stamped
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray

from deeptrack_ros.ros.messages import LATCHED, compose
from deeptrack_ros.ros.wiring import Wiring
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import State


class Outputs:
    """The single-target topics stay with the followed target, also while it is out of sight."""

    def __init__(self, wiring: Wiring) -> None:
        self._detection = wiring.publisher(Detection2D, "~/detection")
        self._detections = wiring.publisher(Detection2DArray, "~/detections")
        self._velocity = wiring.publisher(Vector3Stamped, "~/velocity")
        self._state = wiring.publisher(String, "~/state", LATCHED)
        self._last_state = ""

    def publish(self, header: Header, reports: Sequence[Report], followed: Report | None) -> None:
        detections = compose.detections(header, reports)
        if followed and followed.estimate.visible:
            self._detection.publish(next(d for d in detections.detections if d.id == followed.id))
            if self._velocity.get_subscription_count():
                vector = compose.xyz("Vector3", followed.estimate.velocity)
                self._velocity.publish(Vector3Stamped(header=header, vector=vector))
        self._detections.publish(detections)

    def publish_state(self, followed: Report | None, camera_silent: bool) -> None:
        state = "idle"
        if followed:
            state = str(State.LOST if camera_silent else followed.estimate.state)
        if state != self._last_state:
            self._last_state = state
            self._state.publish(String(data=state))
