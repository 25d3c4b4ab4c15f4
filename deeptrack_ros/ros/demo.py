"""Plays a video to a tracker node in another process, over DDS, and reports how it did."""

import argparse
import itertools
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from deeptrack_ros.boxes import as_box, clip_to_frame, describe, overlap
from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.evaluation.annotations import read_boxes
from deeptrack_ros.media import scene
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.footage import Frame
from deeptrack_ros.media.messages import box_of_detection, seconds_of
from deeptrack_ros.media.output_places import refuse_to_overwrite
from deeptrack_ros.media.sources import DEMO, SOURCE_HELP, open_source
from deeptrack_ros.media.video_writer import VideoWriter
from deeptrack_ros.ros import process
from deeptrack_ros.ros.isolation import isolate_dds
from deeptrack_ros.ros.probe import start_tracker
from deeptrack_ros.ros.video_publisher import VideoPublisher
from deeptrack_ros.trackers import TRACKER_CHOICE
from deeptrack_ros.types import Array, Box, frame_size


class Log:
    """What was sent and what came back."""

    def __init__(self) -> None:
        self.numbers: dict[float, int] = {}
        """Each frame's number, by its stamp."""
        self.latencies: list[float] = []
        self.boxes: dict[int, Box] = {}

    def on_publish(self, frame: Frame, header: Header) -> None:
        self.numbers[seconds_of(header.stamp)] = frame.number

    def on_detections(self, message: Detection2DArray) -> None:
        stamp = seconds_of(message.header.stamp)
        if stamp in self.numbers:
            self.latencies.append(time.time() - stamp)
            for detection in message.detections:
                self.boxes[self.numbers[stamp]] = box_of_detection(detection)

    def print_report(self, truth: Array | None) -> None:
        sent, answered = len(self.numbers), len(self.latencies)
        if sent < 2 or not answered:
            raise DeeptrackError(f"the node answered {answered} of {sent} frames")
        rate = (sent - 1) / (max(self.numbers) - min(self.numbers))
        median, slow = np.percentile(self.latencies, (50, 95)) * 1000
        print(f"camera    {sent} frames at {rate:.1f} Hz")
        print(f"answered  {answered} ({answered / sent:.1%}), at {rate * answered / sent:.1f} Hz")
        print(f"latency   {median:.1f} ms median, {slow:.1f} ms at the 95th percentile")
        print(f"detected  in {len(self.boxes)} frames")
        if truth is not None:
            self._print_overlap(truth[: max(self.numbers.values()) + 1])

    def _print_overlap(self, truth: Array) -> None:
        found = np.array([self.boxes.get(n, [np.nan] * 4) for n in range(len(truth))])
        present, detected = ~np.isnan(truth[:, 0]), ~np.isnan(found[:, 0])
        mean = overlap(found, truth)[present].mean()
        print(f"overlap   {mean:.2f} mean IoU with the truth; no detection counts as 0")
        if absent := (~present).sum():
            print(f"absent    {absent} frames, with a detection in {(detected & ~present).sum()}")


def _play(arguments: argparse.Namespace, running: process.Process) -> None:
    box, truth = _box_and_truth(arguments)
    path = arguments.video or _unused_name()
    refuse_to_overwrite([path], Path(arguments.input), arguments.overwrite)
    log = Log()
    overrides = [Parameter(name, value=getattr(arguments, name)) for name in ("input", "rate")]
    camera = VideoPublisher(log.on_publish, parameter_overrides=overrides)
    camera.create_subscription(Detection2DArray, "deeptrack/detections", log.on_detections, 100)
    # Encoding runs beside the camera, so that it does not count as latency.
    with closing(VideoWriter(path, camera.rate)) as video, ThreadPoolExecutor(1) as encoder:
        writes = _record_debug_images(camera, video, encoder)
        node = start_tracker({"initial_roi": describe(box), "tracker": arguments.tracker})
        try:
            running.spin(camera, until=lambda: camera.finished or node.poll() is not None)
        finally:
            node.terminate()
            node.wait()
    if node.returncode:
        raise DeeptrackError(f"the tracker node ended with code {node.returncode}")
    for write in writes:
        write.result()
    log.print_report(truth)
    if arguments.input == DEMO:
        print("          The robot counts as absent while less than half of it is in sight.")
    print(f"video     {path}")


def _record_debug_images(
    node: Node, video: VideoWriter, encoder: ThreadPoolExecutor
) -> list[Future[None]]:
    decoder, writes = ImageDecoder(), []

    def on_image(message: CompressedImage) -> None:
        writes.append(encoder.submit(lambda: video.write(decoder.file(message.data))))

    node.create_subscription(CompressedImage, "deeptrack/debug_image/compressed", on_image, 100)
    return writes


def _box_and_truth(arguments: argparse.Namespace) -> tuple[Box, Array | None]:
    truth = None
    beside = Path(arguments.input).parent / "groundtruth_rect.txt"
    if arguments.input == DEMO:
        truth = scene.truth()
    elif not arguments.roi:
        raise InputError("--input needs --roi x,y,w,h: the target's box in the first frame")
    elif beside.is_file():
        truth = read_boxes(beside)
    first = next(open_source(arguments.input).frames)
    box = clip_to_frame(as_box(arguments.roi or scene.truth()[0]), frame_size(first.image))
    same_target = truth is not None and overlap(np.array(box), truth[0]) > 0.5
    return box, truth if same_target else None


def _unused_name() -> Path:
    names = (Path(f"deeptrack-demo-{number}.mp4") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--input", default=DEMO, help=SOURCE_HELP)
    parser.add_argument("--roi", metavar="x,y,w,h", help="The target's box in the first frame.")
    parser.add_argument("--rate", type=float, default=0.0, help="In Hz. Default: the input's own.")
    parser.add_argument("--tracker", default=TRACKER_CHOICE.default, help=TRACKER_CHOICE.allowed)
    parser.add_argument("--video", type=Path, help="Default: deeptrack-demo-N.mp4.")
    parser.add_argument("--overwrite", action="store_true", help="Replace --video if it exists.")
    isolate_dds()
    return process.run("demo", partial(_play, parser.parse_args()), ros_args=[])


if __name__ == "__main__":
    sys.exit(main())
