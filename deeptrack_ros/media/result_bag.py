"""Writes a run's results and debug images under the node's own topics."""

from pathlib import Path
from typing import Any

import cv2

from deeptrack_ros.geometry.views import Located, Placed
from deeptrack_ros.media import spatial_messages as spatial
from deeptrack_ros.media.bag_types import compose
from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.feeds import Played, Result
from deeptrack_ros.media.messages import JPEG_FORMAT
from deeptrack_ros.types import Array

PREFIX = "/deeptrack/"


class ResultBag:
    def __init__(self, folder: Path, storage: str) -> None:
        self._bag = BagWriter(folder, storage, replace=True)
        self._nanoseconds = 0
        """Of the newest frame."""

    def write(self, result: Result, debug_image: Array | None) -> None:
        if isinstance(result, Located):
            if result.positions:
                self._write("detections_3d", spatial.detections_3d_message(compose, result))
        elif isinstance(result, Placed):
            self._write("pose", spatial.pose_message(compose, result))
            self._write("odometry", spatial.odometry_message(compose, result))
        else:
            self._write_frame(result, debug_image)

    def close(self) -> None:
        self._bag.close()

    def _write_frame(self, played: Played, debug_image: Array | None) -> None:
        if played.view:
            header, self._nanoseconds = played.view.header, played.nanoseconds
        else:
            self._nanoseconds = max(round(played.stamp * 1e9), 0)
            sec, nanosec = divmod(self._nanoseconds, 10**9)
            stamp = compose.make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
            header = compose.make("std_msgs/Header", stamp=stamp, frame_id="camera")
        self._write("detections", compose.detections(header, played.answer.reports))
        followed = played.answer.followed
        topic = followed and spatial.BEARING_TOPICS.get(followed.estimate.state)
        if topic and played.bearing is not None:
            self._write(topic, spatial.bearing_message(compose, header, played.bearing))
        if debug_image is not None:
            jpeg = cv2.imencode(".jpg", debug_image)[1].ravel()
            image = compose.make(
                "sensor_msgs/CompressedImage", header=header, format=JPEG_FORMAT, data=jpeg
            )
            self._write("debug_image/compressed", image)

    def _write(self, name: str, message: Any) -> None:
        self._bag.write(PREFIX + name, self._nanoseconds, message)
