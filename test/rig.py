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
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header, String, UInt64
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from deeptrack_ros.ros.messages import LATCHED, detection_of_box
from deeptrack_ros.types import Box

# Only a failing test waits this long.
PATIENCE = 90
_namespaces = itertools.count()


def roi_of_box(box):
    x, y, w, h = (round(value) for value in box)
    return RegionOfInterest(x_offset=x, y_offset=y, width=w, height=h)


def header_at(seconds, frame_id="eye"):
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = divmod(round(seconds * 10**9), 10**9)
    return header


def detection(box, class_id="", score=0.9, header=None, id=""):
    message, result = (
        detection_of_box(Box(*box), header or Header(), id),
        ObjectHypothesisWithPose(),
    )
    result.hypothesis.class_id, result.hypothesis.score = class_id, score
    message.results.append(result)
    return message


def raw_image(pixels, encoding, header):
    (height, width), data = pixels.shape[:2], array.array("B", pixels.tobytes())
    step = len(data) // height
    return Image(header=header, width=width, height=height, step=step, encoding=encoding, data=data)


class Rig:
    def __init__(self, folder):
        self.namespace = f"/test{next(_namespaces)}"
        self._log = folder / "log.txt"
        self._processes = []
        self._stamps = itertools.count(30)
        self._inputs = {}
        self.camera = self._handled = self._diagnoses = None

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
        self.camera = self.publisher(kind, topic, QoSProfile(depth=100, reliability=reliability))

    def publisher(self, kind, topic, qos=100):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count)
        self.pause(0.3)
        return publisher

    def next_header(self):
        return header_at(next(self._stamps) / 30)

    def message_of(self, frame, header=None):
        header = header or self.next_header()
        if self.camera.msg_type is CompressedImage:
            data = array.array("B", cv2.imencode(".jpg", frame)[1].tobytes())
            return CompressedImage(header=header, format="jpeg", data=data)
        return raw_image(frame, "bgr8", header)

    def show(self, frame, header=None):
        """Publish a frame, and return the detections that answer it."""
        return self.answer_to(self.message_of(frame, header))

    def answer_to(self, message):
        before = len(self.arrays)
        self.camera.publish(message)
        self.wait(lambda: len(self.arrays) > before and self.arrays[-1].header == message.header)
        return self.arrays[-1].detections

    def send(self, topic, message):
        """Publish on one of the node's inputs, and wait until it has dealt with that."""
        if self._handled is None:
            self._handled = self.listen(UInt64, "deeptrack/handled", LATCHED)
            self.wait(lambda: self._handled)
            self.pause(0.3)
        if topic not in self._inputs:
            self._inputs[topic] = self.publisher(type(message), topic)
        self.pause(0.005)
        before = self._handled[-1].data
        self._inputs[topic].publish(message)
        self.wait(lambda: self._handled[-1].data > before)

    def choose(self, box, id="", class_id="", header=None):
        self.send("deeptrack/init_detection", detection(box, class_id, header=header, id=id))

    def send_box(self, box, expect="following target"):
        before = self.log.count(expect)
        self.rois.publish(roi_of_box(box))
        self.wait(lambda: self.log.count(expect) > before)

    def call(self, kind, name, **request):
        if name not in self._inputs:
            self._inputs[name] = self.node.create_client(kind, name)
            self.wait(self._inputs[name].service_is_ready)
            self.pause(0.3)
        answer = self._inputs[name].call_async(kind.Request(**request))
        self.wait(answer.done)
        return answer.result()

    def explains(self, words, step):
        """Repeat `step` until both the log and a warning on /diagnostics say `words`."""
        if self._diagnoses is None:
            self._diagnoses = self.listen(DiagnosticArray, "/diagnostics")
        self._diagnoses.clear()

        def said():
            step()
            statuses = (status for array in self._diagnoses for status in array.status)
            warnings = (s.message for s in statuses if s.level == DiagnosticStatus.WARN)
            return any(words in warning for warning in warnings) and words in self.log

        self.wait(said)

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
