"""Publishes an image raw and as JPEG, each only while it has a subscriber."""

from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from deeptrack_ros.media.messages import JPEG_FORMAT
from deeptrack_ros.ros.wiring import Wiring
from deeptrack_ros.types import Array

_bridge = CvBridge()


def image_message(header: Header, image: Array) -> Image:
    # Naming the encoding in the call fails on OpenCV 5.
    message = _bridge.cv2_to_imgmsg(image)
    message.header, message.encoding = header, "bgr8"
    return message


def jpeg_message(header: Header, image: Array) -> CompressedImage:
    message = _bridge.cv2_to_compressed_imgmsg(image)
    message.header, message.format = header, JPEG_FORMAT
    return message


class ImageOutput:
    """Reliable, which is what rviz asks for by default."""

    def __init__(self, wiring: Wiring, topic: str, depth: int) -> None:
        self._raw = wiring.publisher(Image, topic, depth)
        compressed_topic = f"{wiring.node.resolve_topic_name(topic)}/compressed"
        self._compressed = wiring.publisher(CompressedImage, compressed_topic, depth)

    @property
    def wanted(self) -> bool:
        return bool(self._raw.get_subscription_count() or self._compressed.get_subscription_count())

    def publish(self, header: Header, image: Array) -> None:
        if self._raw.get_subscription_count():
            self._raw.publish(image_message(header, image))
        if self._compressed.get_subscription_count():
            self._compressed.publish(jpeg_message(header, image))
