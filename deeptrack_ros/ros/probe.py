"""A tracker node in a process of its own, and a camera that drives it, for benchmarks and soaks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection2D, Detection2DArray

from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.ros import process
from deeptrack_ros.ros.messages import LATCHED

# Time for the far end to learn of a new match.
SETTLE_SECONDS = 0.5


def start_tracker(parameters: Mapping[str, Any], *ros_args: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "deeptrack_ros.ros.tracker_node", "--ros-args", *ros_args]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value)}"]
    return subprocess.Popen(command)


class Probe(Node):
    def __init__(self, running: process.Process, parameters: Mapping[str, Any]) -> None:
        super().__init__("probe")
        self._running = running
        self.answers: list[tuple[float, Detection2DArray]] = []
        """Each with the time at which it came."""
        self.diagnoses: list[dict[str, str]] = []
        self.boxes = self.create_publisher(Detection2D, "deeptrack/init_detection", 10)
        states: list[String] = []
        self.create_subscription(String, "deeptrack/state", states.append, LATCHED)
        self.create_subscription(Detection2DArray, "deeptrack/detections", self._on_answer, 100)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnosis, 10)
        began = time.monotonic()
        self.tracker = start_tracker(parameters, "--log-level", "error")
        try:
            self.wait(lambda: bool(states))
        except BaseException:
            self.close()
            raise
        self.seconds_to_ready = time.monotonic() - began

    @property
    def megabytes(self) -> float:
        pages = Path(f"/proc/{self.tracker.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20

    @property
    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.tracker.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def wait(self, until: Any = lambda: False, seconds: float = float("inf")) -> None:
        end = time.monotonic() + seconds
        self._running.spin(self, lambda: until() or self.tracker.poll() is not None, end)
        if self._running.stopping:
            raise KeyboardInterrupt
        if self.tracker.returncode is not None:
            raise DeeptrackError(f"the tracker node ended with code {self.tracker.returncode}")

    def open_camera(self, kind: type, topic: str, qos: Any = 5) -> Any:
        camera = self.create_publisher(kind, topic, qos)
        self.wait(camera.get_subscription_count)
        self.wait(seconds=SETTLE_SECONDS)
        return camera

    def close(self) -> None:
        self.tracker.terminate()
        self.tracker.wait()
        self._running.executor.remove_node(self)
        self.destroy_node()

    def _on_answer(self, message: Detection2DArray) -> None:
        self.answers.append((time.time(), message))

    def _on_diagnosis(self, message: DiagnosticArray) -> None:
        self.diagnoses.append({pair.key: pair.value for pair in message.status[0].values})
