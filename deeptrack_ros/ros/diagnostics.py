"""The node's health on /diagnostics, once a second."""

import logging
import time
from collections.abc import Callable, Sequence

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from deeptrack_ros.complaints import gist
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.camera import Camera
from deeptrack_ros.ros.log import CurrentWarnings
from deeptrack_ros.ros.wiring import Wiring, wall_timer
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import State

# The share of a second's frames that may be dropped without a warning.
MOST_DROPPED = 0.1
# A node that drops frames while it is busy for less than this share of the time is not the cause.
BUSY_SHARE = 0.7
# A loss is logged once it has shown in so many reports in a row.
LASTING = 3

logger = logging.getLogger(__name__)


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
        self._warnings = wiring.enter_context(CurrentWarnings())
        self._before, self._lossy_reports = self._totals(), 0
        self._timings: list[tuple[float, float, float]] = []
        wiring.callback(node.destroy_timer, wall_timer(node, 1.0, self._publish))

    def note_answer(self, header: Header, tracking_seconds: float) -> None:
        age = self._node.get_clock().now().nanoseconds * 1e-9 - seconds_of(header.stamp)
        self._timings.append((age, time.monotonic() - self._camera.last_arrival, tracking_seconds))

    def _totals(self) -> tuple[float, ...]:
        count = self._camera.count
        return (
            time.monotonic(),
            self._camera.busy_seconds,
            count.sent,
            count.answered,
            count.refused,
        )

    def _publish(self) -> None:
        camera, (reports, silent) = self._camera, self._status()
        before, self._before = self._before, self._totals()
        seconds, busy, sent, answered, refused = np.subtract(self._before, before).tolist()
        age, latency, tracking = np.mean(self._timings or [(np.nan,) * 3], 0) * 1000
        self._timings.clear()
        values = {
            "input rate (Hz)": f"{sent / seconds:.1f}",
            "output rate (Hz)": f"{answered / seconds:.1f}",
            "dropped frames": str(camera.count.dropped),
            "frame age (ms)": f"{age:.1f}",
            "latency (ms)": f"{latency:.2f}",
            "tracking time (ms)": f"{tracking:.2f}",
            "device": self._device,
        }
        for id, _, estimate, _ in reports:
            values[f"target {id} state"] = str(State.LOST if silent else estimate.state)
            values[f"target {id} score"] = f"{estimate.score:.2f}"
        loss = _explain_loss(sent, sent - answered - refused, busy / seconds)
        self._lossy_reports = self._lossy_reports + 1 if loss else 0
        if self._lossy_reports == LASTING:
            logger.warning("%s", loss)
        problems = [camera.silence if silent else "", loss, *self._warnings.texts]
        problem = "; ".join({gist(text): text for text in problems if text}.values())
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: tracker",
            message=problem or "running",
            hardware_id=camera.topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._output.publish(DiagnosticArray(header=header, status=[status]))


def _explain_loss(sent: float, lost: float, busy_share: float) -> str:
    if lost <= MOST_DROPPED * sent:
        return ""
    count = f"{lost:.0f} of {sent:.0f} frames"
    if busy_share > BUSY_SHARE:
        return f"falling behind: dropped {count}; use preset:=fast, or fewer targets"
    return (
        f"transport loss: {count} came too late or never, though the tracker had time for them; "
        "start the camera with config/fastdds.xml, or use image_transport:=compressed"
    )
