"""Writes a run's detections and debug images under the node's own topics."""

from pathlib import Path

import cv2

from deeptrack_ros.media.bag_types import compose
from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.feeds import Played
from deeptrack_ros.media.messages import JPEG_FORMAT
from deeptrack_ros.types import Array

DETECTIONS_TOPIC = "/deeptrack/detections"
DEBUG_TOPIC = "/deeptrack/debug_image/compressed"


class ResultBag:
    def __init__(self, folder: Path, storage: str) -> None:
        self._bag = BagWriter(folder, storage, replace=True)

    def write(self, played: Played, debug_image: Array | None) -> None:
        header, nanoseconds = played.header, played.nanoseconds
        if nanoseconds is None:
            nanoseconds = max(round(played.stamp * 1e9), 0)
            sec, nanosec = divmod(nanoseconds, 10**9)
            stamp = compose.make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
            header = compose.make("std_msgs/Header", stamp=stamp, frame_id="camera")
        detections = compose.detections(header, played.answer.reports)
        self._bag.write(DETECTIONS_TOPIC, nanoseconds, detections)
        if debug_image is not None:
            jpeg = cv2.imencode(".jpg", debug_image)[1].ravel()
            image = compose.make(
                "sensor_msgs/CompressedImage", header=header, format=JPEG_FORMAT, data=jpeg
            )
            self._bag.write(DEBUG_TOPIC, nanoseconds, image)

    def close(self) -> None:
        self._bag.close()
