"""Drives the real node through many frames and faults, and checks that it stays as it was."""

import argparse
import sys
import time
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.evaluation.report import markdown_table
from deeptrack_ros.media import scene
from deeptrack_ros.ros import process
from deeptrack_ros.ros.image_output import image_message
from deeptrack_ros.ros.isolation import isolate_dds
from deeptrack_ros.ros.messages import detection_of_box
from deeptrack_ros.ros.probe import Probe
from deeptrack_ros.types import Box

# A lap is the demo scene, whose robot is hidden, leaves and returns. Stamps start again each lap.
BAD_FRAME_EVERY, LAPS_A_CAMERA = 97, 10
# A second target comes and goes on these frames of a lap.
GUEST_FRAMES, GUEST_BOX = (100, 300), Box(470, 110, 70, 80)
PARTS = 10
MOST_GROWTH, MOST_SLOWING = 0.05, 0.25
LONGEST_ANSWER = 5.0


class Soak:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._images = [image_message(Header(), scene.render(n)) for n in range(scene.FRAMES)]
        self._removals = probe.create_publisher(String, "deeptrack/remove", 10)
        probe.create_subscription(Image, "deeptrack/debug_image", lambda data: None, 2, raw=True)
        self._camera: Any = None

    def lap(self, number: int) -> list[float]:
        """Each frame's seconds from camera to answer."""
        probe = self._probe
        if number % LAPS_A_CAMERA == 0:
            self._restart_camera(number // LAPS_A_CAMERA)
        seconds = []
        for index, image in enumerate(self._images):
            sec, nanosec = divmod((index + 1) * 10**9 // 30, 10**9)
            header = image.header = Header(stamp=Time(sec=sec, nanosec=nanosec))
            if index % BAD_FRAME_EVERY == 1:
                self._camera.publish(Image(header=header, width=640, height=480, encoding="bgr8"))
            seconds.append(self._show(image))
            if index == 0:
                probe.boxes.publish(detection_of_box(Box(*scene.truth()[0]), header))
            elif index == GUEST_FRAMES[0]:
                probe.boxes.publish(detection_of_box(GUEST_BOX, header, f"guest {number}"))
            elif index == GUEST_FRAMES[1]:
                self._removals.publish(String(data=f"guest {number}"))
        if len(probe.answers[-1][1].detections) != 1:
            raise DeeptrackError(f"lap {number} did not end with the robot, alone, in sight")
        return seconds

    def _show(self, image: Image) -> float:
        probe, began = self._probe, time.monotonic()
        probe.answers.clear()
        probe.diagnoses.clear()

        def answered() -> bool:
            return any(answer.header == image.header for _, answer in probe.answers)

        while not answered():  # Best effort may lose a frame.
            if time.monotonic() - began > LONGEST_ANSWER:
                raise DeeptrackError("the node has stopped answering")
            sent = time.monotonic()
            self._camera.publish(image)
            probe.wait(answered, 0.2)
        return time.monotonic() - sent

    def _restart_camera(self, count: int) -> None:
        """Silent for longer than frame_timeout, and back with the other reliability."""
        if self._camera is not None:
            self._probe.destroy_publisher(self._camera)
            self._probe.wait(seconds=1.2)
        reliability = (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)[count % 2]
        qos = QoSProfile(depth=5, reliability=reliability)
        self._camera = self._probe.open_camera(Image, "image", qos)


def _soak(frames: int, running: process.Process) -> None:
    laps = max(-(-frames // scene.FRAMES), PARTS)
    with closing(Probe(running, {})) as probe:
        soak, figures = Soak(probe), []
        for part in np.array_split(np.arange(laps), PARTS):
            seconds = np.concatenate([soak.lap(number) for number in part.tolist()])
            times = 1000 * seconds.mean(), 1000 * np.percentile(seconds, 99)
            figures.append(((part[-1] + 1) * scene.FRAMES, probe.megabytes, *times))
            print(f"{figures[-1][0]} frames", file=sys.stderr)
    headings = ["Frames", "Memory, MB", "Camera to detection, ms", "99th percentile"]
    print(markdown_table(headings, [[str(n), *(f"{v:.1f}" for v in rest)] for n, *rest in figures]))
    _, memory, latency, _ = np.array(figures).T
    if (growth := memory.max() / memory[0] - 1) > MOST_GROWTH:
        raise DeeptrackError(f"memory grew by {growth:.1%} after the warm-up")
    if (slowing := np.median(latency[-3:]) / np.median(latency[:3]) - 1) > MOST_SLOWING:
        raise DeeptrackError(f"latency grew by {slowing:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    isolate_dds()
    sys.exit(process.run("soak", partial(_soak, parser.parse_args().frames), ros_args=[]))
