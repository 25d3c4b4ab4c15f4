"""From messages to a locator's values. The messages may be rclpy's, or read from a bag."""

from functools import partial
from typing import Any

from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.locator import Locator
from deeptrack_ros.geometry.pairing import DepthImage
from deeptrack_ros.geometry.transforms import Link
from deeptrack_ros.geometry.views import View
from deeptrack_ros.media.encodings import depths_of
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.targets.session import Answer


def view_of(header: Any, answer: Answer, time: float) -> View:
    """`time` is that of the session's clock, just after it gave the answer."""
    stamp = seconds_of(header.stamp)
    return View(header, stamp, time, answer.picture.size, answer.reports, answer.followed)


def depth_image_of(message: Any) -> DepthImage:
    header = message.header
    return DepthImage(seconds_of(header.stamp), header.frame_id, partial(depths_of, message))


def take_transforms(locator: Locator, message: Any, static: bool) -> None:
    """A bad transform in a TFMessage raises InputError, once the others have been taken."""
    refusal = None
    for each in message.transforms:
        t, q = each.transform.translation, each.transform.rotation
        stamp, parent = seconds_of(each.header.stamp), each.header.frame_id
        link = Link(stamp, parent, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
        try:
            locator.transforms.add(each.child_frame_id, link, static)
        except InputError as error:
            refusal = error
    if refusal:
        raise refusal
