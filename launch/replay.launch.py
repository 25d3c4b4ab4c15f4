"""Plays a bag through the tracker on simulated time. Takes tracker.launch.py's arguments too."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from deeptrack_ros.ros.settings import PlayerSettings
from deeptrack_ros.ros.transport import dds_environment
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    name: declaration
    for name, declaration in PlayerSettings.declarations().items()
    if name != "recorded_boxes"
}
# The player sends raw images under the tracker's own names, whatever the bag calls them.
FIXED = {
    "use_sim_time": "true",
    "image_transport": "raw",
    "frame_timeout": "3600",  # A pause in wall time would add an empty result that no frame gave.
    **{name: name for name in ("image", "camera_info", "depth", "detector")},
}


def player(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=type(declaration.default))
        for name, declaration in ARGUMENTS.items()
        if given[name]
    }
    node = Node(
        package="deeptrack_ros",
        executable="bag_player",
        namespace=given["namespace"],
        parameters=[{**parameters, "recorded_boxes": not given["initial_roi"]}],
        additional_env=dds_environment(get_package_share_path("deeptrack_ros") / "config"),
        output="screen",
        on_exit=Shutdown(),
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    tracker = PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py")))
    arguments = [
        DeclareLaunchArgument(name, default_value=str(d.default), description=d.description)
        for name, d in ARGUMENTS.items()
    ]
    return LaunchDescription(
        [
            *arguments,
            IncludeLaunchDescription(tracker, launch_arguments=FIXED.items()),
            OpaqueFunction(function=player),
        ]
    )
