import os
from pathlib import Path

import pytest

from deeptrack_ros import create_tracker
from deeptrack_ros.evaluation.datasets import find_sequences
from deeptrack_ros.ros.isolation import isolate_dds

isolate_dds()
# Jazzy otherwise sends a wrongly typed field as garbage.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

LIGHT_SETTINGS = {
    "fusion": {},
    "hcft": {"backbone": "mobilenetv3", "channels": 16},
    "dcpf": {"backbone": "mobilenetv3", "channels": 16},
    "two_stream": {},
}


@pytest.fixture(scope="session")
def fusion():
    return create_tracker(device="cpu")


@pytest.fixture(scope="session", params=LIGHT_SETTINGS)
def any_tracker(request):
    return create_tracker(request.param, device="cpu", **LIGHT_SETTINGS[request.param])


@pytest.fixture(scope="session")
def footage():
    if not os.environ.get("DEEPTRACK_SEQUENCES"):
        pytest.skip("DEEPTRACK_SEQUENCES names no folder of real footage")
    return Path(os.environ["DEEPTRACK_SEQUENCES"])


@pytest.fixture(scope="session")
def sequences(footage):
    return {sequence.name: sequence for sequence in find_sequences(footage)}


@pytest.fixture
def rig(tmp_path):
    from rig import Rig

    with Rig(tmp_path) as rig:
        yield rig
