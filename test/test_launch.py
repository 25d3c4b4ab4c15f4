"""The launch files, from the install space. Needs `colcon build` and its setup file sourced."""

import os
from pathlib import Path

import pytest

launch_pytest = pytest.importorskip(
    "launch_pytest", reason="launch_pytest comes with ROS, not PyPI"
)

from ament_index_python.packages import get_packages_with_prefixes  # noqa: E402
from bag_making import make_bag  # noqa: E402
from helpers import box, frame, iou  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import PythonLaunchDescriptionSource  # noqa: E402
from rcl_interfaces.srv import GetParameters  # noqa: E402
from rclpy.parameter import parameter_value_to_python  # noqa: E402
from sensor_msgs.msg import CompressedImage  # noqa: E402

from deeptrack_ros.evaluation.comparison import read_result  # noqa: E402
from deeptrack_ros.media.messages import box_of_detection  # noqa: E402
from launch import LaunchDescription  # noqa: E402

PREFIX = "AMENT_PREFIX_PATH" in os.environ and get_packages_with_prefixes().get("deeptrack_ros")
pytestmark = pytest.mark.skipif(not PREFIX, reason="deeptrack_ros is not built and sourced")


def including(name, **arguments):
    source = PythonLaunchDescriptionSource(str(Path(PREFIX) / "share/deeptrack_ros/launch" / name))
    include = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return LaunchDescription([include, launch_pytest.actions.ReadyToTest()])


@launch_pytest.fixture
def tracker_launch(rig, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("/**:\n  ros__parameters:\n    seed: 77\n    device: cuda\n")
    return including(
        "tracker.launch.py",
        namespace=rig.namespace,
        image="cam/picture",
        image_transport="compressed",
        device="cpu",
        initial_roi="[33, 109.0, 24, 32]",
        params_file=str(params),
        use_sim_time="true",
        give_up_after="0",
        rectified="True",
        detector_class="0",
    )


@launch_pytest.fixture
def demo_launch(rig):
    return including("demo.launch.py", namespace=rig.namespace)


@pytest.mark.launch(fixture=tracker_launch)
def test_arguments_reach_the_node_and_replace_only_what_they_name(rig):
    rig.watch_tracker()
    rig.open_camera("cam/picture/compressed", CompressedImage)
    [detection] = [rig.show(frame(number)) for number in range(5)][-1]
    assert iou(box_of_detection(detection), box(4)) > 0.6

    names = ["seed", "device", "use_sim_time", "give_up_after", "rectified", "detector_class"]
    values = rig.call(GetParameters, "deeptrack/get_parameters", names=names).values
    assert list(map(parameter_value_to_python, values)) == [77, "cpu", True, 0.0, True, "0"]


@pytest.mark.launch(fixture=demo_launch)
def test_demo_follows_the_scenes_robot(rig):
    rig.watch_tracker()
    rig.wait(lambda: len(rig.singles) > 30)
    assert rig.singles[30].bbox.center.position.x > rig.singles[0].bbox.center.position.x + 20


@launch_pytest.fixture
def replay_launch(rig, tmp_path):
    make_bag(tmp_path / "in", compressed=True)
    return including(
        "replay.launch.py",
        namespace=rig.namespace,
        bag=str(tmp_path / "in"),
        output=str(tmp_path / "out"),
    )


@pytest.mark.launch(fixture=replay_launch)
def test_replay_binds_the_recorded_roi_to_its_frame(rig, tmp_path):
    rig.wait((tmp_path / "out/metadata.yaml").exists)
    assert [list(frame) for frame in read_result(tmp_path / "out").values()][4:6] == [[], ["1"]]
