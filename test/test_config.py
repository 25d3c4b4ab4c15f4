"""The shipped files stay in step with the declared settings."""

import re
import subprocess
import sys

import pytest
import yaml
from helpers import ROOT

from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.ros import transport
from deeptrack_ros.ros.settings import NodeSettings, PlayerSettings, PublisherSettings
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import TRACKERS
from deeptrack_ros.trackers.settings import TrackerSettings

YAML = (ROOT / "config/tracker.yaml").read_text()


def defaults(group):
    return {name: declaration.default for name, declaration in group.declarations().items()}


def test_yaml_sets_the_shared_defaults_under_any_namespace():
    expected = defaults(NodeSettings) | defaults(SessionSettings) | defaults(TrackerSettings)
    expected |= defaults(GeometrySettings)
    assert yaml.safe_load(YAML) == {"/**": {"ros__parameters": expected}}


@pytest.mark.parametrize("name", TRACKERS)
def test_yaml_lists_each_trackers_own_defaults(name):
    block = re.search(rf"# -- {name} --\n(.*?)(\n\n|\Z)", YAML, re.S)[1]
    listed = yaml.safe_load(re.sub(r"^ *# ", "", block, flags=re.M))
    assert defaults(TrackerSettings) | listed == defaults(TRACKERS[name].settings)


def test_yaml_explains_every_parameter():
    settings = re.findall(r"^ +(?:# )?[a-z_]+: \S.*", YAML, re.M)
    assert len(settings) > 20
    assert [line for line in settings if "  # " not in line.strip()] == []


def test_docs_list_every_setting_with_its_default():
    table = (ROOT / "docs/settings.md").read_text()
    for group in (
        NodeSettings,
        GeometrySettings,
        SessionSettings,
        PublisherSettings,
        PlayerSettings,
        *(kind.settings for kind in TRACKERS.values()),
    ):
        for name, declaration in group.declarations().items():
            row = f"| `{name}`{' (live)' * declaration.live} | `{declaration.default!r}` |"
            assert f"{row} {declaration.allowed} | {declaration.description} |" in table


def test_rviz_shows_the_debug_image_the_markers_and_tf():
    config = yaml.safe_load((ROOT / "config/tracker.rviz").read_text())
    displays = config["Visualization Manager"]["Displays"]
    assert {d["Class"]: d.get("Topic", {}).get("Value") for d in displays} == {
        "rviz_default_plugins/Image": "deeptrack/debug_image",
        "rviz_default_plugins/MarkerArray": "deeptrack/markers",
        "rviz_default_plugins/TF": None,
    }


def test_the_default_tracker_imports_neither_ros_nor_torch():
    program = (
        "import sys, deeptrack_ros.cli.main; deeptrack_ros.create_tracker();"
        "print(*{'rclpy', 'torch', 'onnx', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_what_the_launch_files_import_needs_nothing_from_the_venv():
    program = (
        "import sys, deeptrack_ros.ros.settings, deeptrack_ros.media.scene;"
        "import deeptrack_ros.geometry.settings, deeptrack_ros.ros.transport;"
        "print(*{'PIL', 'onnxruntime', 'rosbags', 'torch', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"ROS_DISTRO": "humble"}, {transport.OLD_NAME: "fastdds.xml"}),
        ({"ROS_LOCALHOST_ONLY": "1"}, {transport.OLD_NAME: "fastdds_localhost.xml"}),
        (
            {"ROS_DISTRO": "lyrical", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
            {transport.NEW_NAME: "fastdds_localhost.xml"},
        ),
        ({transport.OLD_NAME: "mine.xml"}, {}),
    ],
)
def test_the_dds_profile_widens_nothing_and_yields_to_the_users(monkeypatch, environment, expected):
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setattr(transport, "LEAST_FREE", 0)
    added = transport.dds_environment(ROOT / "config")
    assert added == {name: str(ROOT / "config" / file) for name, file in expected.items()}
    assert "UDP" not in (ROOT / "config/fastdds_localhost.xml").read_text()
    monkeypatch.setattr(transport, "LEAST_FREE", 2**60)
    assert transport.dds_environment(ROOT / "config") == {}
