import re

import numpy as np
import pytest

from deeptrack_ros import SettingError, create_tracker
from deeptrack_ros.trackers.settings import FusionSettings


def test_values_take_the_settings_own_type(tmp_path):
    given = {"lost_after": 2, "threads": 2.0, "seed": np.int64(3), "device": "CPU"}
    settings = FusionSettings.from_values({**given, "weights_dir": tmp_path})
    values = settings.lost_after, settings.threads, settings.seed, settings.device
    assert [repr(value) for value in values] == ["2.0", "2", "3", "'cpu'"]
    assert settings.weights_dir == str(tmp_path)


@pytest.mark.parametrize(
    ("name", "settings", "complaint"),
    [
        ("fusoin", {}, "tracker must be one of fusion, hcft"),
        ("fusion", {"thraeds": 1}, "unknown setting 'thraeds'; did you mean 'threads'?"),
        ("fusion", {"particles": 10**9}, "particles must be a whole number from 1 to 10000"),
        ("fusion", {"particles": 1.5}, "not 1.5"),
        ("fusion", {"particles": True}, "not True"),
        ("fusion", {"lost_after": float("nan")}, "lost_after must be a number from 0 to 3600"),
        ("hcft", {"particles": 5}, "unknown setting 'particles'"),
        ("two_stream", {"update_models": "no"}, "must be true or false"),
    ],
)
def test_bad_settings_name_the_cause(name, settings, complaint):
    with pytest.raises(SettingError, match=re.escape(complaint)):
        create_tracker(name, **settings)
