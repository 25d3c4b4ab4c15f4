"""The message classes of bags, which need no ROS."""

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from deeptrack_ros.media.messages import Composer

# The ROS 1 types whose fields ROS 2 kept. Those of vision_msgs changed.
FROM_ROS1 = {
    "tf/tfMessage": "tf2_msgs/msg/TFMessage",
    "tf2_msgs/TFMessage": "tf2_msgs/msg/TFMessage",
    "std_msgs/String": "std_msgs/msg/String",
    **{
        f"sensor_msgs/{name}": f"sensor_msgs/msg/{name}"
        for name in ("Image", "CompressedImage", "CameraInfo", "RegionOfInterest")
    },
}


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in sorted(Path(__file__).with_name("vision_msgs").glob("*.msg")):
        store.register(get_types_from_msg(file.read_text(), f"vision_msgs/msg/{file.stem}"))
    return store


compose = Composer(lambda name: typestore().types[name])
