"""The topics around the locator: calibration, depth and TF in; bearings, 3D and poses out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from geometry_msgs.msg import Vector3Stamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from deeptrack_ros.clock import FrameClock
from deeptrack_ros.geometry.locator import Locator
from deeptrack_ros.geometry.pairing import MOST_DEPTHS
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.media.locator_inputs import depth_image_of, take_transforms, view_of
from deeptrack_ros.media.spatial_messages import BEARING_TOPICS, bearing_message
from deeptrack_ros.ros.inlet import Inlet
from deeptrack_ros.ros.messages import compose
from deeptrack_ros.ros.outputs_3d import Outputs3D
from deeptrack_ros.ros.wiring import Wiring, guarded
from deeptrack_ros.targets.session import Answer
from deeptrack_ros.targets.streams import FreezeCheck

INFO_QUEUE, TF_QUEUE = 2, 100


class Spatial:
    def __init__(
        self,
        wiring: Wiring,
        clock: FrameClock,
        settings: GeometrySettings,
        on_taken: Callable[[int], None],
    ) -> None:
        self._wiring, self._clock, self._on_taken = wiring, clock, on_taken
        self.locator = Locator(clock, settings)
        self._bearings = {
            state: wiring.publisher(Vector3Stamped, f"~/{name}")
            for state, name in BEARING_TOPICS.items()
        }
        self._outputs = Outputs3D(wiring)
        depth = Inlet(wiring, [Image, CompressedImage], "depth", MOST_DEPTHS, self._on_depths)
        depth.expect_if_remapped()
        self._freeze = FreezeCheck(depth.topic, clock)
        self._inlets = [
            Inlet(wiring, [CameraInfo], "camera_info", INFO_QUEUE, self._on_infos, latched=None),
            self._read_transforms("/tf_static", static=True),
            depth,
        ]
        self._reads_tf = False
        self._read_tf_if_needed()
        wiring.every_tick(self._read_tf_if_needed)

    def change(self, values: Mapping[str, Any]) -> None:
        self.locator.settings = self.locator.settings.changed(values)

    def publish(self, header: Header, answer: Answer) -> None:
        for inlet in self._inlets:
            inlet.drain()
        view = view_of(header, answer, self._clock.now)
        self.locator.add_view(view)
        output = view.followed and self._bearings.get(view.followed.estimate.state)
        if output and (ray := self.locator.bearing(view)) is not None:
            output.publish(bearing_message(compose, header, ray))
        self._publish_ready()

    def _read_tf_if_needed(self) -> None:
        """A robot's /tf is busy enough to cost time that most uses need not spend."""
        if self.locator.needs_moving_transforms and not self._reads_tf:
            self._reads_tf = True
            self._inlets.insert(0, self._read_transforms("/tf", static=False))

    def _read_transforms(self, topic: str, static: bool) -> Inlet:
        on_messages = partial(self._on_transforms, topic, static)
        return Inlet(self._wiring, [TFMessage], topic, TF_QUEUE, on_messages, latched=static)

    def _on_transforms(self, topic: str, static: bool, messages: list[TFMessage]) -> None:
        for message in messages:
            guarded(f"refused on {topic}", take_transforms, self.locator, message, static)
        self._publish_ready()

    def _on_infos(self, infos: list[CameraInfo]) -> None:
        for info in infos:
            self.locator.add_calibration(info)
        self._on_taken(len(infos))

    def _on_depths(self, depths: list[Any]) -> None:
        for depth in filter(self._freeze.is_new, depths):
            self.locator.add_depth(depth_image_of(depth))
        self._publish_ready()
        self._on_taken(len(depths))

    def _publish_ready(self) -> None:
        guarded("no 3D position", lambda: self._outputs.publish(*self.locator.take()))
