"""Starts the tracker on a camera's topic, and rviz if asked."""

from difflib import get_close_matches
from pathlib import Path, PurePosixPath

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.ros.transport import dds_environment
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import TRACKERS
from launch import LaunchContext, LaunchDescription

CONFIG = Path(get_package_share_directory("deeptrack_ros")) / "config"

GROUPS = (NodeSettings, GeometrySettings, SessionSettings, *(k.settings for k in TRACKERS.values()))
# These replace the parameter file's values, but only when they are given.
OVERRIDES = {
    **{name: d.description for group in GROUPS for name, d in group.declarations().items()},
    "use_sim_time": "true to use the time on /clock.",
}
ARGUMENTS = {
    "image": ("image", "The camera's image topic."),
    "camera_info": ("", "The camera's calibration. Empty: camera_info beside the image."),
    "depth": ("depth", "Depth that is registered to the image: raw, or .../compressedDepth."),
    "detector": ("detector", "A detector's Detection2DArray, or yolo_ros's DetectionArray."),
    "params_file": (str(CONFIG / "tracker.yaml"), "The node's parameters."),
    "namespace": ("", "The node's namespace."),
    "rviz": ("false", "true to open rviz on the debug image, the markers and TF."),
    "rviz_frame": (
        "camera",
        "rviz's fixed frame: the image's frame_id, or one that TF links to it.",
    ),
    **{name: ("", f"{text} Empty: as in params_file.") for name, text in OVERRIDES.items()},
}


def warn_of_misspellings(context: LaunchContext) -> None:
    """`ros2 launch` takes any name. One that is not ours may be an including file's own."""
    for name in (argument.partition(":=")[0] for argument in context.argv):
        if name not in ARGUMENTS and (near := get_close_matches(name, ARGUMENTS, 1, 0.8)):
            get_logger("deeptrack").warning(f"the tracker has no {name}; did you mean {near[0]}?")


def warn_of_a_key_without_namespace(params_file: Path, namespace: str) -> None:
    keys = yaml.safe_load(params_file.read_bytes()) or {}
    if namespace.strip("/") and {"deeptrack", "/deeptrack"} & set(keys):
        get_logger("deeptrack").warning(
            f"ROS ignores the key deeptrack of {params_file} in namespace {namespace}; write /**"
        )


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and go on with the defaults.
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    warn_of_misspellings(context)
    warn_of_a_key_without_namespace(params_file, given["namespace"])
    # As text, which the node converts and checks, so that YAML guesses no type.
    overrides = {
        name: ParameterValue(
            LaunchConfiguration(name), value_type=bool if name == "use_sim_time" else str
        )
        for name in OVERRIDES
        if given[name]
    }
    beside_image = PurePosixPath(given["image"].removesuffix("/compressed")).with_name(
        "camera_info"
    )
    given["camera_info"] = given["camera_info"] or str(beside_image)
    tracker = Node(
        package="deeptrack_ros",
        executable="tracker_node",
        name="deeptrack",
        namespace=given["namespace"],
        parameters=[str(params_file), overrides],
        remappings=[(name, given[name]) for name in ("image", "camera_info", "depth", "detector")],
        additional_env=dds_environment(CONFIG),
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(CONFIG / "tracker.rviz"), "-f", given["rviz_frame"]],
        parameters=[{name: value for name, value in overrides.items() if name == "use_sim_time"}],
        condition=IfCondition(given["rviz"]),
    )
    return [tracker, rviz]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
