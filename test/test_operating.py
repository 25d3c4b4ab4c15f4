"""The lifecycle, diagnostics and live parameters of the real node."""

import itertools
import random
import signal
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from helpers import box, frame
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from deeptrack_ros.boxes import describe

CONFIGURE, CLEANUP, ACTIVATE, DEACTIVATE = 1, 2, 3, 4
BLACK = np.zeros_like(frame(0))


def change(rig, id):
    return rig.call(ChangeState, "deeptrack/change_state", transition=Transition(id=id)).success


def lifecycle_state(rig):
    return rig.call(GetState, "deeptrack/get_state").current_state.label


def set_parameter(rig, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return rig.call(SetParameters, "deeptrack/set_parameters", parameters=parameters).results[0]


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) / 256


def test_a_managed_lifecycle(rig):
    node = rig.start("tracker_node", autostart=False, tracker="hcft", channels=8, frame_timeout=600)
    assert lifecycle_state(rig) == "unconfigured"
    assert not change(rig, ACTIVATE)
    assert change(rig, CONFIGURE)
    assert rig.node.count_subscribers(f"{rig.namespace}/image") == 0
    assert change(rig, ACTIVATE)
    rig.watch_tracker()
    rig.open_camera()
    rig.show(frame(0))
    rig.send_box(box(0))
    assert rig.show(frame(1))

    assert change(rig, DEACTIVATE)
    rig.wait(lambda: rig.states[-1] == "idle" and not rig.arrays[-1].detections)
    rig.wait(lambda: not rig.camera.get_subscription_count())
    loaded = megabytes(node)
    assert change(rig, CLEANUP)
    assert megabytes(node) < loaded - 100  # vgg16's layers, and their working memory.
    rig.assert_stops_cleanly(node)


def test_any_order_of_events_leaves_the_node_consistent(rig):
    node, chance = rig.start_tracker(max_targets=3), random.Random(5)
    rig.open_camera()
    rig.show(frame(0))
    expected, seen = [], set()
    for _ in range(70):
        event = chance.choices(
            ["add", "replace", "remove", "reset", "cycle", "bad"], [6, 2, 3, 1, 0.7, 2]
        )[0]
        id = chance.choice("abcd")
        seen.add(event)
        if event == "add":
            rig.choose(box(0), id)
            expected += [id] * (id not in expected and len(expected) < 3)
        elif event == "replace":
            rig.choose(box(0))
            expected = ["numbered"]
        elif event == "remove":
            rig.send("deeptrack/remove", String(data=id))
            expected = [other for other in expected if other != id]
        elif event == "reset":
            rig.call(Trigger, "deeptrack/reset")
            expected = []
        elif event == "bad":
            rig.choose((float("nan"), 1, 9, 9), chance.choice([id, ""]))
            assert not change(rig, chance.choice([CONFIGURE, CLEANUP, ACTIVATE, 99]))
            rig.send("image", Image(encoding="bgr8"))
        else:
            between = chance.choice([[], [CLEANUP, CONFIGURE]])
            assert all(change(rig, step) for step in (DEACTIVATE, *between, ACTIVATE))
            rig.pause(1)
            expected = []
            rig.show(frame(0))
        if chance.random() < 0.6:
            ids = ["numbered" if found.id.isdigit() else found.id for found in rig.show(frame(0))]
            assert ids == expected
            rig.wait(lambda: rig.states[-1] == ("tracking" if expected else "idle"))  # noqa: B023
    assert len(seen) == 6
    assert lifecycle_state(rig) == "active"
    rig.assert_stops_cleanly(node)


def test_diagnostics_warn_of_drops_and_of_silence(rig):
    def latest(words):
        rig.wait(lambda: reports and words in reports[-1].status[0].message)
        [status] = reports[-1].status
        return status, {pair.key: pair.value for pair in status.values}

    node = rig.start_tracker(initial_roi=describe(box(0)), device="cpu")
    reports = rig.listen(DiagnosticArray, "/diagnostics")
    rig.open_camera()
    numbers = itertools.cycle([0, 1])
    rig.wait(
        lambda: (
            rig.show(frame(next(numbers)))
            and len(reports) > 1
            and reports[-1].status[0].message == "running"
        )
    )
    status, values = latest("running")
    assert (status.level, status.name) == (
        DiagnosticStatus.OK,
        f"{rig.namespace[1:]}/deeptrack: tracker",
    )
    assert float(values["input rate (Hz)"]) == float(values["output rate (Hz)"]) > 0
    assert 0 < float(values["tracking time (ms)"]) < float(values["latency (ms)"])
    assert [values[key] for key in ("dropped frames", "device", "target 1 state")] == [
        "0",
        "cpu",
        "tracking",
    ]

    node.send_signal(signal.SIGSTOP)
    for _ in range(40):
        rig.camera.publish(rig.message_of(frame(0)[:60, :80].copy()))
    node.send_signal(signal.SIGCONT)
    status, values = latest(" of ")
    assert status.level == DiagnosticStatus.WARN
    # The burst may be split over two reports.
    rig.wait(lambda: int(latest("")[1]["dropped frames"]) > 10)
    assert int(latest("")[1]["dropped frames"]) < 40

    assert set_parameter(rig, "frame_timeout", 0.5).successful
    status, values = latest("no frames on")
    assert (status.level, values["target 1 state"]) == (DiagnosticStatus.WARN, "lost")


def test_live_parameters_apply_at_once_and_the_rest_are_refused(rig):
    rig.start_tracker(initial_roi=describe(box(0)))
    rig.open_camera()
    rig.show(frame(0))
    for name, value, reason in [
        ("particles", 5, "read-only"),
        ("lost_after", -1, "lost_after must be a number from 0 to 3600"),
        ("lost_after", "soon", "lost_after must be a number"),
        ("max_targets", 2.5, "max_targets must be a whole number"),
    ]:
        assert reason in set_parameter(rig, name, value).reason
    assert set_parameter(rig, "detector_class", 0).successful

    assert set_parameter(rig, "lost_after", 0).successful
    rig.show(BLACK)
    rig.wait(lambda: rig.states[-1] == "lost")
    assert set_parameter(rig, "give_up_after", 0.01).successful
    rig.show(BLACK)
    rig.wait(lambda: rig.states[-1] == "idle")
    assert "occluded" not in rig.states
