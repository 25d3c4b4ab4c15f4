"""Gives the processes that our launch files start room to send whole images over Fast DDS."""

import os
import shutil
from pathlib import Path

# Humble and Jazzy read the first name. Later distros read the second, and warn of the first.
OLD_NAME, NEW_NAME = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
USERS_OWN = (OLD_NAME, NEW_NAME, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")
USERS_OWN_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
SHARED_MEMORY = Path("/dev/shm")
# Each process takes 64 MB, which is all that a container has by default.
LEAST_FREE = 256 << 20


def dds_environment(config: Path) -> dict[str, str]:
    """What to add to a node's environment. Nothing, if the user has set Fast DDS up already."""
    env = os.environ
    if any(map(env.get, USERS_OWN)) or any(map(os.path.exists, USERS_OWN_FILES)):
        return {}
    if not SHARED_MEMORY.is_dir() or shutil.disk_usage(SHARED_MEMORY).free < LEAST_FREE:
        return {}
    is_local = env.get("ROS_LOCALHOST_ONLY") == "1"
    is_local |= env.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    name = OLD_NAME if env.get("ROS_DISTRO", "jazzy") < "kilted" else NEW_NAME
    return {name: str(config / ("fastdds_localhost.xml" if is_local else "fastdds.xml"))}
