"""Starts the tracker on a camera's topic, and rviz if asked."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

CONFIG = Path(get_package_share_directory("deeptrack_ros")) / "config"

# These replace the parameter file's values, but only when they are given.
OVERRIDES = {
    "image_transport": "raw or compressed.",
    "tracker": "The tracking method.",
    "device": "auto, cpu or cuda.",
    "initial_roi": "A box x,y,w,h to start on in the first frame.",
    "use_sim_time": "true to use the time on /clock.",
}
ARGUMENTS = {
    "image": ("image", "The camera's image topic, without /compressed."),
    "params_file": (str(CONFIG / "tracker.yaml"), "The node's parameters."),
    "namespace": ("", "The node's namespace."),
    "rviz": ("false", "true to open rviz on the debug image."),
    **{name: ("", f"{text} Empty: as in params_file.") for name, text in OVERRIDES.items()},
}


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and go on with the defaults.
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    overrides = {
        name: ParameterValue(
            LaunchConfiguration(name), value_type=bool if name == "use_sim_time" else str
        )
        for name in OVERRIDES
        if given[name]
    }
    tracker = Node(
        package="deeptrack_ros",
        executable="tracker_node",
        name="deeptrack",
        namespace=given["namespace"],
        parameters=[str(params_file), overrides],
        remappings=[("image", given["image"])],
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(CONFIG / "tracker.rviz")],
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
