"""Starts the package's executables as processes, and talks to them over real DDS."""

import array
import itertools
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray

from deeptrack_ros.ros.messages import LATCHED

# Only a failing test waits this long.
PATIENCE = 90
_namespaces = itertools.count()


def roi_of_box(box):
    x, y, w, h = (round(value) for value in box)
    return RegionOfInterest(x_offset=x, y_offset=y, width=w, height=h)


class Rig:
    def __init__(self, folder):
        self.namespace = f"/test{next(_namespaces)}"
        self._log = folder / "log.txt"
        self._processes = []
        self._stamps = itertools.count(30)
        self.camera = None

    def __enter__(self):
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.kill()
            process.wait()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def start(self, executable, *ros_args, env=None, **parameters):
        command = [Path(sys.executable).with_name(executable), "--ros-args", *ros_args]
        command += ["-r", f"__ns:={self.namespace}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        with self._log.open("a") as log:
            self._processes.append(subprocess.Popen(command, stdout=log, stderr=log, env=env))
        return self._processes[-1]

    def start_tracker(self, *ros_args, **parameters):
        """A camera that a test steps by hand is often silent, so the timeout is long."""
        process = self.start("tracker_node", *ros_args, **{"frame_timeout": 600, **parameters})
        self.watch_tracker()
        return process

    def watch_tracker(self):
        self.singles = self.listen(Detection2D, "deeptrack/detection")
        self.arrays = self.listen(Detection2DArray, "deeptrack/detections")
        self._states = self.listen(String, "deeptrack/state", LATCHED)
        self.rois = self.node.create_publisher(RegionOfInterest, "deeptrack/init_roi", 10)
        self.wait(lambda: self._states and self.rois.get_subscription_count())
        self.pause(0.3)

    @property
    def states(self):
        return [message.data for message in self._states]

    def listen(self, kind, topic, qos=1000):
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def open_camera(self, topic="image", kind=Image, reliability=ReliabilityPolicy.RELIABLE):
        if self.camera:
            self.node.destroy_publisher(self.camera)
        qos = QoSProfile(depth=100, reliability=reliability)
        self.camera = self.node.create_publisher(kind, topic, qos)
        self.wait(self.camera.get_subscription_count)
        self.pause(0.3)

    def message_of(self, frame):
        header = Header(frame_id="eye")
        header.stamp.sec, header.stamp.nanosec = divmod(next(self._stamps) * 10**9 // 30, 10**9)
        if self.camera.msg_type is CompressedImage:
            data = array.array("B", cv2.imencode(".jpg", frame)[1].tobytes())
            return CompressedImage(header=header, format="jpeg", data=data)
        height, width = frame.shape[:2]
        data = array.array("B", frame.tobytes())
        return Image(
            header=header, width=width, height=height, step=3 * width, encoding="bgr8", data=data
        )

    def show(self, frame):
        """Publish a frame, and return the detections that answer it."""
        message = self.message_of(frame)
        self.camera.publish(message)
        self.wait(lambda: self.arrays and self.arrays[-1].header == message.header)
        return self.arrays[-1].detections

    def send_box(self, box, expect="following target"):
        before = self.log.count(expect)
        self.rois.publish(roi_of_box(box))
        self.wait(lambda: self.log.count(expect) > before)

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        self.pause(0.3)
        answer = client.call_async(kind.Request(**request))
        self.wait(answer.done)
        return answer.result()

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting; the log:\n{self.log}"
            self._executor.spin_once(0.02)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def assert_stops_cleanly(self, process, number=signal.SIGINT):
        process.send_signal(number)
        assert process.wait(PATIENCE) == 0
        assert "Traceback" not in self.log
