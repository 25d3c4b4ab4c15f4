"""The node's health on /diagnostics, once a second."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.camera import Camera
from deeptrack_ros.ros.wiring import Wiring, wall_timer
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import State

# The share of a second's frames that may be dropped without a warning.
MOST_DROPPED = 0.1


class Diagnostics:
    def __init__(
        self,
        wiring: Wiring,
        camera: Camera,
        device: str,
        status: Callable[[], tuple[Sequence[Report], bool]],
    ) -> None:
        """`status` gives the targets, and whether the camera is silent."""
        node = self._node = wiring.node
        self._camera, self._device, self._status = camera, device, status
        self._output = wiring.publisher(DiagnosticArray, "/diagnostics")
        self._before = time.monotonic(), 0, 0
        self._timings: list[tuple[float, float, float]] = []
        wiring.callback(node.destroy_timer, wall_timer(node, 1.0, self._publish))

    def note_answer(self, header: Header, tracking_seconds: float) -> None:
        age = self._node.get_clock().now().nanoseconds * 1e-9 - seconds_of(header.stamp)
        self._timings.append((age, time.monotonic() - self._camera.last_arrival, tracking_seconds))

    def _publish(self) -> None:
        camera, (reports, silent) = self._camera, self._status()
        before, self._before = self._before, (time.monotonic(), camera.sent, camera.answered)
        seconds, sent, answered = np.subtract(self._before, before).tolist()
        age, latency, tracking = np.mean(self._timings or [(np.nan,) * 3], 0) * 1000
        self._timings.clear()
        values = {
            "input rate (Hz)": f"{sent / seconds:.1f}",
            "output rate (Hz)": f"{answered / seconds:.1f}",
            "dropped frames": str(camera.sent - camera.answered),
            "frame age (ms)": f"{age:.1f}",
            "latency (ms)": f"{latency:.2f}",
            "tracking time (ms)": f"{tracking:.2f}",
            "device": self._device,
        }
        for id, _, estimate, _ in reports:
            values[f"target {id} state"] = str(State.LOST if silent else estimate.state)
            values[f"target {id} score"] = f"{estimate.score:.2f}"
        problem = ""
        if silent:
            problem = f"no usable frame for {camera.silent_for:.0f} s"
        elif sent - answered > MOST_DROPPED * sent:
            problem = f"falling behind: dropped {sent - answered:.0f} of {sent:.0f} frames"
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: tracker",
            message=problem or "running",
            hardware_id=camera.topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._output.publish(DiagnosticArray(header=header, status=[status]))
