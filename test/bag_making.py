"""Bags as a robot records them, serialised by real rclpy."""

import array
from contextlib import closing
from pathlib import Path

import cv2
from helpers import box, frame
from rclpy.serialization import serialize_message
from rig import detection, raw_image, roi_of_box
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from deeptrack_ros.media.bag_writer import BagWriter
from deeptrack_ros.media.bags import Record

ID = '=SUM(1,"é")'
START = 1_700_000_000 * 10**9


def header_of(number):
    header = Header(frame_id="eye")
    header.stamp.sec, header.stamp.nanosec = divmod(START + number * 10**9 // 30, 10**9)
    return header


def record_of(topic, number, message):
    """Recorded at the time of that frame, which may be a fraction."""
    name = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
    return Record(topic, name, START + int(number * 1e9 / 30), serialize_message(message))


def make_bag(folder, storage="sqlite3", compressed=False, count=30, cameras=("/camera/image",)):
    """An ROI follows frame 4, a damaged image frame 9, and a box on frame 12 follows frame 20."""
    with closing(BagWriter(Path(folder), storage)) as bag:

        def write(topic, number, message):
            bag.write_record(record_of(topic, number, message))

        def write_image(number, pixels, keep=None):
            header = header_of(int(number))
            message = raw_image(pixels, "bgr8", header)
            if compressed:
                data = array.array("B", cv2.imencode(".jpg", pixels)[1].tobytes())
                message = CompressedImage(header=header, format="jpeg", data=data)
            message.data = message.data[:keep]
            for camera in cameras:
                write(camera + "/compressed" * compressed, number, message)

        for number in range(count):
            write_image(number, frame(number))
            if number == 4:
                write("/deeptrack/init_roi", 4.5, roi_of_box(box(4)))
            elif number == 9:
                write_image(9.5, frame(9), keep=10)
            elif number == 20:
                house = detection((235, 55, 35, 40), "-house", header=header_of(12), id=ID)
                write("/deeptrack/init_detection", 20.5, house)
