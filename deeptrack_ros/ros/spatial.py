"""Bearing from `camera_info`, and 3D positions once `depth` is there too."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from geometry_msgs.msg import Vector3Stamped
from numpy.linalg import norm
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.lens import Lens
from deeptrack_ros.geometry.ranging import Rangefinder
from deeptrack_ros.media.encodings import depths_of
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.messages import compose
from deeptrack_ros.ros.outputs_3d import Outputs3D
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.ros.wiring import SensorInlet, Wiring, guarded
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array

# Frames and depth images that are kept while each waits for the other.
FRAMES_KEPT, DEPTHS_KEPT = 30, 8
INFO_QUEUE = 2


class _Frame(NamedTuple):
    header: Header
    size: Array
    reports: Sequence[Report]


class Spatial:
    def __init__(
        self, wiring: Wiring, settings: Callable[[], NodeSettings], on_taken: Callable[[int], None]
    ) -> None:
        self._settings, self._on_taken = settings, on_taken
        self._bearing = wiring.publisher(Vector3Stamped, "~/bearing")
        self._outputs = Outputs3D(wiring)
        self._info: CameraInfo | None = None
        self._frames: deque[_Frame] = deque(maxlen=FRAMES_KEPT)
        self._depths: deque[Image] = deque(maxlen=DEPTHS_KEPT)
        self._rangefinders: dict[str, Rangefinder] = {}
        self._inlets = [
            SensorInlet(
                wiring, CameraInfo, "camera_info", INFO_QUEUE, self._on_infos, may_latch=True
            ),
            SensorInlet(wiring, Image, "depth", DEPTHS_KEPT, self._on_depths),
        ]

    def publish(self, header: Header, size: Array, reports: Sequence[Report]) -> None:
        for inlet in self._inlets:
            inlet.drain()
        if not reports:
            self.forget_frames()
            return
        if self._info is not None and reports[0].estimate.visible:
            guarded("no bearing from camera_info", self._publish_bearing, header, size, reports[0])
        if len(self._frames) == FRAMES_KEPT and self._depths:
            guarded("no 3D position", self._complain_of_stamps, header)
        self._frames.append(_Frame(header, size, reports))
        self._pair()

    def forget_frames(self) -> None:
        """A depth image that comes late must not bring back a target that was dropped."""
        self._frames.clear()

    def _on_infos(self, infos: list[CameraInfo]) -> None:
        self._info = infos[-1]
        self._on_taken(len(infos))

    def _on_depths(self, depths: list[Image]) -> None:
        self._depths.extend(depths)
        self._pair()
        self._on_taken(len(depths))

    def _lens(self) -> Lens:
        if self._info is None:
            raise InputError("depth needs camera_info, and none has come")
        return Lens(self._info, self._settings().rectified)

    def _publish_bearing(self, header: Header, size: Array, report: Report) -> None:
        [ray] = self._lens().rays(report.estimate.box.centre[None], size)
        vector = compose.xyz("Vector3", ray / norm(ray))
        self._bearing.publish(Vector3Stamped(header=header, vector=vector))

    def _pair(self) -> None:
        """Answer each frame whose depth image has come, and give up on those before it."""
        if not self._depths:
            return
        for frame in list(self._frames):
            gaps = [abs(_seconds_apart(depth.header, frame.header)) for depth in self._depths]
            if min(gaps) <= self._settings().depth_tolerance:
                while self._frames.popleft() is not frame:
                    pass
                nearest = min(reversed(range(len(gaps))), key=gaps.__getitem__)
                guarded("no 3D position", self._locate, frame, self._depths[nearest])

    def _locate(self, frame: _Frame, depth: Image) -> None:
        lens, depths, stamp = self._lens(), depths_of(depth), seconds_of(frame.header.stamp)
        known = self._rangefinders
        finders = self._rangefinders = {r.id: known.get(r.id, Rangefinder()) for r in frame.reports}
        located = [
            (report, position)
            for report in frame.reports
            if report.estimate.visible
            and (
                position := finders[report.id].locate(
                    report.estimate, frame.size, depths, lens, stamp
                )
            )
        ]
        self._outputs.publish(frame.header, located)

    def _complain_of_stamps(self, header: Header) -> None:
        gap = _seconds_apart(header, self._depths[-1].header)
        self._frames.clear()
        raise InputError(f"the newest depth image is {gap:.3f} s behind; see depth_tolerance")


def _seconds_apart(first: Header, second: Header) -> float:
    return seconds_of(first.stamp) - seconds_of(second.stamp)
