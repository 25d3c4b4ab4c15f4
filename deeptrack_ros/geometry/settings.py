"""How a calibration, depth and TF are read."""

from dataclasses import dataclass

from deeptrack_ros.settings import Settings, setting


@dataclass(frozen=True)
class GeometrySettings(Settings):
    rectified: bool = setting(False, "The image is rectified: use camera_info's P, not K and D.")
    depth_tolerance: float = setting(
        0.016,
        "Seconds by which the stamps of an image and its depth may differ.",
        (0, 1),
        live=True,
    )
    depth_scale: float = setting(
        0.0,
        "Metres in one unit of depth. 0: 0.001 for 16UC1, and 1 for 32FC1.",
        (0, 1000),
        live=True,
    )
    min_depth: float = setting(0.05, "Metres. Anything nearer is no reading.", (0, 1000), live=True)
    max_depth: float = setting(
        40.0, "Metres. Anything further is no reading.", (0, 100000), live=True
    )
    target_frame: str = setting("", "The TF frame of ~/pose and ~/odometry, such as odom.")
