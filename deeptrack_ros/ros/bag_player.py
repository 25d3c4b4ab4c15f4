"""The `bag_player` node: plays a bag to the tracker, one message at a time, and loses none."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from builtin_interfaces.msg import Time
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header, UInt64

from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.media.bag_topics import choose_topics
from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.bags import BagReader, Record
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.messages import COMPRESSED_IMAGE, DETECTIONS
from deeptrack_ros.media.output_places import refuse_to_overwrite
from deeptrack_ros.media.result_bag import PREFIX
from deeptrack_ros.media.spatial_messages import SPATIAL_TOPICS
from deeptrack_ros.ros import process
from deeptrack_ros.ros.image_output import image_message
from deeptrack_ros.ros.messages import LATCHED, class_of
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.settings import PlayerSettings

NAME = "bag_player"
TRACKER = "deeptrack"
# The tracker does not count these as handled, and reads /tf only if it has a use for it.
TF_QOS = {
    "/tf": QoSProfile(depth=1000),
    "/tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}
# Time for the far end to learn of a new match, and for the last answer to arrive.
SETTLE_SECONDS = 1.0
LONGEST_ANSWER = 120.0

logger = logging.getLogger(__name__)


class BagPlayer(ConfiguredNode):
    def __init__(self, running: process.Process, closers: ExitStack) -> None:
        super().__init__(NAME)
        settings = self._settings = self.declare_settings(PlayerSettings)
        self.refuse_other_parameters()
        if not settings.bag:
            raise InputError("name the bag to play, with bag:=PATH")
        bag = self._bag = closers.enter_context(closing(BagReader(Path(settings.bag).expanduser())))
        self._running, self._decoder = running, ImageDecoder()
        self._names = choose_topics(bag, settings, settings.recorded_boxes)
        self._outputs = {topic: self._publisher(topic, name) for topic, name in self._names.items()}
        self._clock_output = self.create_publisher(Clock, "/clock", 10)
        self._handled: int | None = None
        self._nanoseconds = 0
        self.create_subscription(UInt64, f"{TRACKER}/handled", self._on_handled, LATCHED)
        if settings.output:
            self._record_to(Path(settings.output).expanduser(), closers)

    def play(self) -> None:
        logger.info("%s plays once the tracker is ready", ", ".join(self._outputs))
        self._wait(lambda: self._handled is not None)
        needed = [self._outputs[topic] for topic, name in self._names.items() if name != "/tf"]
        self._wait(lambda: all(output.get_subscription_count() for output in needed))
        self._wait(seconds=SETTLE_SECONDS)
        due, last = time.monotonic(), None
        for record in self._bag.records(self._outputs):
            if self._settings.rate and last:
                due += (record.nanoseconds - last) * 1e-9 / self._settings.rate
                self._wait(seconds=due - time.monotonic())
            last = record.nanoseconds
            try:
                self._send(record)
            except InputError as error:
                self._bag.losses.skip(f"a message on {record.topic}", error)
        self._wait(seconds=SETTLE_SECONDS)
        logger.info("the bag has ended")
        self._bag.losses.check()

    def _publisher(self, topic: str, name: str) -> Publisher:
        kind = Image if name == "image" else class_of(self._bag.topics[topic].type_name)
        return self.create_publisher(kind, name.replace("~", TRACKER), TF_QOS.get(name, 10))

    def _record_to(self, folder: Path, closers: ExitStack) -> None:
        if folder.exists():
            raise InputError(f"{folder} exists; choose another output")
        refuse_to_overwrite([], self._bag.path, overwrite=False, bag=folder)
        writer = closers.enter_context(closing(BagWriter(folder)))

        def write(name: str, type_name: str, data: bytes) -> None:
            writer.write_record(Record(PREFIX + name, type_name, self._nanoseconds, data))

        for name, type_name in {"detections": DETECTIONS, **SPATIAL_TOPICS}.items():
            on_data = partial(write, name, type_name)
            self.create_subscription(
                class_of(type_name), f"{TRACKER}/{name}", on_data, 1000, raw=True
            )

    def _send(self, record: Record) -> None:
        message = record.message()  # DDS would drop a damaged one, and no answer would come.
        name, data = self._names[record.topic], record.data
        if name == "image":
            picture = self._decoder.picture(message)  # So that a damaged one is counted here.
            if record.type_name == COMPRESSED_IMAGE:
                stamp = Time(sec=message.header.stamp.sec, nanosec=message.header.stamp.nanosec)
                header = Header(stamp=stamp, frame_id=message.header.frame_id)
                data = image_message(header, picture.decode())
        self._nanoseconds, (sec, nanosec) = record.nanoseconds, divmod(record.nanoseconds, 10**9)
        self._clock_output.publish(Clock(clock=Time(sec=sec, nanosec=nanosec)))
        before = self._handled
        self._outputs[record.topic].publish(data)
        if name in TF_QOS:
            return
        self._wait(lambda: self._handled != before, LONGEST_ANSWER)
        if self._handled == before:
            raise DeeptrackError(f"the tracker did not answer a message on {record.topic}")

    def _on_handled(self, count: UInt64) -> None:
        self._handled = count.data

    def _wait(self, until: Callable[[], bool] = lambda: False, seconds: float = math.inf) -> None:
        self._running.spin(self, until, time.monotonic() + seconds)
        if self._running.stopping:
            raise KeyboardInterrupt


def _play(running: process.Process) -> None:
    with ExitStack() as closers:
        BagPlayer(running, closers).play()


def main() -> int:
    return process.run(NAME, _play)
