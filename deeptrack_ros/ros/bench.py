"""Times the node over DDS, for `deeptrack bench`. Prints a line of JSON for each case."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from deeptrack_ros.evaluation.benchmarks import Row, case_cells
from deeptrack_ros.media.clips import PERIOD, Clip
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros import process
from deeptrack_ros.ros.image_output import image_message, jpeg_message
from deeptrack_ros.ros.isolation import isolate_dds
from deeptrack_ros.ros.messages import detection_of_box
from deeptrack_ros.ros.probe import SETTLE_SECONDS, Probe

# Width, height, the target's side, and frames a second.
CASES = [(320, 240, 12, 60), (640, 480, 80, 60), (1920, 1080, 600, 30), (3840, 2160, 600, 15)]
IDLE_SECONDS = 5.0


def _rows(running: process.Process, settings: dict[str, Any], frames: int) -> Iterator[Row]:
    for transport, pack in (("raw", image_message), ("compressed", jpeg_message)):
        with closing(Probe(running, {**settings, "image_transport": transport})) as probe:
            before = probe.cpu_seconds
            probe.wait(seconds=IDLE_SECONDS)
            idle = (probe.cpu_seconds - before) / IDLE_SECONDS
            yield {
                "Node": transport,
                "Ready, s": f"{probe.seconds_to_ready:.1f}",
                "Memory, MB": f"{probe.megabytes:.0f}",
                "CPU with no camera": f"{idle:.1%}",
            }
            for *case, rate in CASES:
                clip = Clip(*case)
                images = [pack(Header(), clip.render(number)) for number in range(PERIOD)]
                topic = "image" if transport == "raw" else "image/compressed"
                camera = probe.open_camera(type(images[0]), topic)
                for debug in (False, True):
                    row = case_cells(*case) | {"Hz": str(rate), "Transport": transport}
                    yield row | _time(probe, camera, clip, images, rate, frames, debug)
                probe.destroy_publisher(camera)


def _time(
    probe: Probe, camera: Any, clip: Clip, images: list[Any], rate: int, frames: int, debug: bool
) -> Row:
    def show(number: int) -> None:
        images[number % PERIOD].header.stamp = probe.get_clock().now().to_msg()
        camera.publish(images[number % PERIOD])

    topic = "deeptrack/debug_image"
    viewer = debug and probe.create_subscription(Image, topic, lambda data: None, 2, raw=True)
    show(0)
    probe.wait(seconds=SETTLE_SECONDS)
    probe.boxes.publish(detection_of_box(clip.boxes(0)[0], Header()))
    probe.wait(seconds=SETTLE_SECONDS / 2)
    probe.answers.clear()
    probe.diagnoses.clear()
    began = time.monotonic()
    for number in range(1, frames + 1):
        show(number)
        probe.wait(seconds=began + number / rate - time.monotonic())
    # Until the next diagnosis, but not so long that the node calls the camera silent.
    probe.wait(seconds=0.9)
    delays = [came - seconds_of(answer.header.stamp) for came, answer in probe.answers[:frames]]
    latency, tracking = (
        np.nanmedian([float(diagnosis[key]) for diagnosis in probe.diagnoses] or [np.nan])
        for key in ("latency (ms)", "tracking time (ms)")
    )
    if viewer:
        probe.destroy_subscription(viewer)
    return {
        "Debug image": "yes" if debug else "no",
        "Answered": f"{len(delays) / frames:.1%}",
        "Camera to detection, ms": f"{1000 * np.mean(delays or [np.nan]):.1f}",
        "In the node": f"{latency:.1f}",
        "Not tracking": f"{latency - tracking:.2f}",
        "Memory, MB": f"{probe.megabytes:.0f}",
    }


def _print_rows(settings: dict[str, Any], frames: int, running: process.Process) -> None:
    for row in _rows(running, settings, frames):
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    isolate_dds()
    sys.exit(
        process.run("bench", partial(_print_rows, json.loads(sys.argv[1]), int(sys.argv[2])), [])
    )
