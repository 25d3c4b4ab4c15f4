"""Starts the tracker on a camera's topic, and rviz if asked."""

from pathlib import Path, PurePosixPath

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
    "preset": "fusion's: fast, balanced or accurate.",
    "detector_class": "The class_id to take from the detector.",
    "device": "auto, cpu or cuda.",
    "initial_roi": "A box x,y,w,h to start on in the first frame.",
    "use_sim_time": "true to use the time on /clock.",
}
ARGUMENTS = {
    "image": ("image", "The camera's image topic, without /compressed."),
    "camera_info": ("", "The camera's calibration. Empty: camera_info beside the image."),
    "depth": ("depth", "A depth image that is aligned with the camera's."),
    "detector": ("detector", "A detector's Detection2DArray."),
    "params_file": (str(CONFIG / "tracker.yaml"), "The node's parameters."),
    "namespace": ("", "The node's namespace."),
    "rviz": ("false", "true to open rviz on the debug image, the markers and TF."),
    "rviz_frame": (
        "camera",
        "rviz's fixed frame: the image's frame_id, or one that TF links to it.",
    ),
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
    beside_image = PurePosixPath(given["image"]).with_name("camera_info")
    given["camera_info"] = given["camera_info"] or str(beside_image)
    tracker = Node(
        package="deeptrack_ros",
        executable="tracker_node",
        name="deeptrack",
        namespace=given["namespace"],
        parameters=[str(params_file), overrides],
        remappings=[(name, given[name]) for name in ("image", "camera_info", "depth", "detector")],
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
