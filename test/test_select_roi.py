"""A real window on a virtual screen, and a real pointer."""

import os
import shutil
import subprocess
import time

import cv2
import pytest
from commands import EXECUTABLE, rows
from helpers import frame
from rig import PATIENCE
from vision_msgs.msg import Detection2D

from deeptrack_ros.media.messages import box_of_detection

pytest.importorskip("tkinter")
pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def screen():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
        "-screen",
        "0",
        "1280x800x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def xdotool(screen, command):
    done = subprocess.run(["xdotool", *command.split()], env=screen, capture_output=True)
    return done.stdout.decode()


def test_track_asks_for_the_box_in_a_window(screen, tmp_path, fusion):
    cv2.imwrite(str(tmp_path / "0.png"), cv2.resize(frame(0), (1920, 400)))
    command = [EXECUTABLE, "track", tmp_path, "--output", tmp_path / "b.csv"]
    with subprocess.Popen(command, env=screen, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            if "960x200" in xdotool(screen, "search --name deeptrack getwindowgeometry"):
                xdotool(screen, "mousemove 160 90 mousedown 1 mousemove 100 50 mouseup 1")
            time.sleep(0.2)
        assert "--roi 200,100,120,80" in run.stderr.read()
    [row] = rows(tmp_path / "b.csv")
    assert (run.returncode, [float(row[key]) for key in "xywh"]) == (0, [200, 100, 120, 80])


def test_dragging_in_any_direction_gives_the_box_in_the_images_pixels(rig, screen):
    def drag(start, end):
        xdotool(
            screen, "mousemove {} {} mousedown 1 mousemove {} {} mouseup 1".format(*start, *end)
        )

    def window_shows_the_image():
        shown.append(rig.message_of(wide))
        rig.camera.publish(shown[-1])
        rig.pause(0.2)
        return "960x200" in xdotool(screen, "search --name select_roi getwindowgeometry")

    wide = cv2.resize(frame(0), (1920, 400))  # Shown at half size.
    shown = []
    rois = rig.listen(Detection2D, "deeptrack/init_detection")
    window = rig.start("select_roi", env=screen)
    rig.open_camera()
    rig.wait(window_shows_the_image)

    drag((50, 50), (51, 51))
    drag((100, 50), (160, 90))
    drag((160, 90), (100, 50))
    drag((100, 90), (160, 50))
    xdotool(screen, "keydown shift")
    drag((900, 150), (1100, 400))
    rig.wait(lambda: len(rois) >= 4)
    assert [*map(box_of_detection, rois)] == [(200, 100, 120, 80)] * 3 + [(1800, 300, 120, 100)]
    assert [bool(roi.id) for roi in rois] == [False, False, False, True]
    assert rois[-1].header in [message.header for message in shown]
    rig.assert_stops_cleanly(window)


def test_no_display_is_a_clear_error(rig):
    assert rig.start("select_roi", env={**os.environ, "DISPLAY": ""}).wait(PATIENCE) == 1
    assert "cannot open a window" in rig.log
