"""The nodes' own settings. A tracker's are in `trackers.settings`."""

from dataclasses import dataclass

from deeptrack_ros.media.bag_topics import BagSettings
from deeptrack_ros.media.sources import DEMO, SOURCE_HELP
from deeptrack_ros.settings import Settings, setting
from deeptrack_ros.trackers import TRACKER_CHOICE


@dataclass(frozen=True)
class CameraSettings(Settings):
    image_transport: str = setting(
        "raw",
        "raw reads <image>; compressed reads <image>/compressed.",
        choices=("raw", "compressed"),
    )


@dataclass(frozen=True)
class NodeSettings(CameraSettings):
    tracker: str = setting(
        TRACKER_CHOICE.default, TRACKER_CHOICE.description, choices=TRACKER_CHOICE.choices
    )
    initial_roi: str = setting("", "A box x,y,w,h to start on in the first frame. Empty: wait.")
    frame_timeout: float = setting(
        1.0,
        "Seconds of wall time without a frame until the target is reported lost.",
        (0.1, 3600),
        live=True,
    )
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")


@dataclass(frozen=True)
class PublisherSettings(Settings):
    input: str = setting(DEMO, SOURCE_HELP)
    rate: float = setting(0.0, "Frames a second. 0: the input's own rate.", (0, 1000))
    loop: bool = setting(False, "Start again at the end, instead of exiting.")
    frame_id: str = setting("camera", "The frame_id of each image.")


@dataclass(frozen=True)
class PlayerSettings(BagSettings):
    bag: str = setting("", "The bag's folder or file.")
    output: str = setting("", "A new folder, for a bag of the detections. Empty: keep none.")
    rate: float = setting(1.0, "Times real time, at most. 0: as fast as answers come.", (0, 1000))
    recorded_boxes: bool = setting(True, "Play the bag's own init_roi, init_detection and remove.")
