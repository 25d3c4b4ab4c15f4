"""Publishes an image raw and as JPEG, each only while it has a subscriber."""

from cv_bridge import CvBridge
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from deeptrack_ros.types import Array


class ImageOutput:
    """Reliable, which is what rviz asks for by default."""

    def __init__(self, node: Node, topic: str, depth: int) -> None:
        self._bridge = CvBridge()
        self._raw = node.create_publisher(Image, topic, depth)
        compressed_topic = f"{node.resolve_topic_name(topic)}/compressed"
        self._compressed = node.create_publisher(CompressedImage, compressed_topic, depth)

    @property
    def wanted(self) -> bool:
        return bool(self._raw.get_subscription_count() or self._compressed.get_subscription_count())

    def publish(self, header: Header, image: Array) -> None:
        if self._raw.get_subscription_count():
            # Naming the encoding in the call fails on OpenCV 5.
            message = self._bridge.cv2_to_imgmsg(image)
            message.header, message.encoding = header, "bgr8"
            self._raw.publish(message)
        if self._compressed.get_subscription_count():
            message = self._bridge.cv2_to_compressed_imgmsg(image)
            message.header, message.format = header, "bgr8; jpeg compressed bgr8"
            self._compressed.publish(message)
