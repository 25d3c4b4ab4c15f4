"""Keeps a test, a demo or a benchmark away from the network, and from any robot."""

import os


def isolate_dds() -> None:
    """Call before ROS starts. Child processes inherit it."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(40 + os.getpid() % 60)
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
