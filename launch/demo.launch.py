"""Plays a video to the tracker. Takes the arguments of tracker.launch.py too."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from deeptrack_ros.boxes import describe
from deeptrack_ros.media import scene
from deeptrack_ros.media.sources import DEMO, SOURCE_HELP
from deeptrack_ros.ros.transport import dds_environment
from launch import LaunchContext, LaunchDescription


def start_on_the_scenes_robot(context: LaunchContext) -> list[SetLaunchConfiguration]:
    given = context.launch_configurations
    if given["input"] != DEMO or given.get("initial_roi"):
        return []
    return [SetLaunchConfiguration("initial_roi", describe(scene.truth()[0]))]


def generate_launch_description() -> LaunchDescription:
    tracker = PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py")))
    types = {"input": str, "rate": float, "loop": bool}
    camera = Node(
        package="deeptrack_ros",
        executable="video_publisher",
        namespace=LaunchConfiguration("namespace"),
        parameters=[
            {
                name: ParameterValue(LaunchConfiguration(name), value_type=kind)
                for name, kind in types.items()
            }
        ],
        remappings=[("image", LaunchConfiguration("image"))],
        additional_env=dds_environment(get_package_share_path("deeptrack_ros") / "config"),
        output="screen",
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", default_value=DEMO, description=SOURCE_HELP),
            DeclareLaunchArgument(
                "rate", default_value="0.0", description="In Hz. 0: the input's."
            ),
            DeclareLaunchArgument("loop", default_value="true", description="Repeat the input."),
            OpaqueFunction(function=start_on_the_scenes_robot),
            IncludeLaunchDescription(tracker),
            camera,
        ]
    )
