"""The `deeptrack` node: images and a box in, detections out."""

from dataclasses import asdict

from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from deeptrack_ros.boxes import as_box
from deeptrack_ros.errors import InputError, SettingError
from deeptrack_ros.ros import process
from deeptrack_ros.ros.camera import Camera, wall_timer
from deeptrack_ros.ros.image_output import ImageOutput
from deeptrack_ros.ros.messages import LATCHED, box_of_roi, detection_of, seconds_of
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.targets.session import Session
from deeptrack_ros.trackers import TRACKERS, create_tracker
from deeptrack_ros.types import Array, State

NAME = "deeptrack"
WATCHDOG_SECONDS = 0.1


class TrackerNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__(NAME)
        process.log_through(self)
        settings = self._settings = self.declare_settings(NodeSettings)
        tracker_settings = self.declare_settings(TRACKERS[settings.tracker].settings)
        self.refuse_other_parameters()
        try:
            first_box = as_box(settings.initial_roi) if settings.initial_roi else None
        except InputError as error:
            raise SettingError(f"initial_roi: {error}") from None

        # Loaded before any topic exists, so that a camera which waits for us loses no frame.
        self._session = Session(create_tracker(settings.tracker, **asdict(tracker_settings)))
        if first_box:
            self._session.start(first_box)
        self._frame_id = ""
        self._camera_silent = False
        self._state = ""

        self._detection_output = self.create_publisher(Detection2D, "~/detection", 10)
        self._detections_output = self.create_publisher(Detection2DArray, "~/detections", 10)
        self._state_output = self.create_publisher(String, "~/state", LATCHED)
        self._debug_output = ImageOutput(self, "~/debug_image", depth=2)
        self.create_subscription(RegionOfInterest, "~/init_roi", self._on_roi, 10)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._camera = Camera(self, settings.image_transport, self._on_frame)
        wall_timer(self, WATCHDOG_SECONDS, self._watch_for_silence)
        self._publish_state()
        self.get_logger().info(f"ready: {settings.tracker} on {self._camera.topic}")

    def _on_frame(self, header: Header, frame: Array) -> None:
        self._session.process(frame, seconds_of(header.stamp))
        self._frame_id, self._camera_silent = header.frame_id, False
        target, detections = self._session.target, []
        if target is not None and target.estimate.visible:
            detections.append(detection_of(target, header))
            self._detection_output.publish(detections[0])
        self._detections_output.publish(Detection2DArray(header=header, detections=detections))
        self._publish_state()
        if self._debug_output.wanted:
            self._debug_output.publish(header, self._session.draw(frame))

    def _on_roi(self, roi: RegionOfInterest) -> None:
        try:
            self._session.start(box_of_roi(roi))
        except InputError as error:
            self.get_logger().error(f"box refused: {error}")
        self._publish_state()

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        target = self._session.target
        self._session.reset()
        self._publish_state()
        response.success = True
        response.message = f"dropped target {target.id}" if target else "there was no target"
        return response

    def _watch_for_silence(self) -> None:
        if self._camera_silent or self._camera.silent_for < self._settings.frame_timeout:
            return
        self._camera_silent = True
        self._publish_state()
        if self._session.target is not None:
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame_id)
            self._detections_output.publish(Detection2DArray(header=header))

    def _publish_state(self) -> None:
        target = self._session.target
        if target is None:
            state = "idle"
        else:
            state = str(State.LOST if self._camera_silent else target.estimate.state)
        if state != self._state:
            self._state = state
            self._state_output.publish(String(data=state))


def main() -> int:
    return process.run(NAME, lambda running: running.spin(TrackerNode()))
