"""How targets are chosen and kept."""

from dataclasses import dataclass

from deeptrack_ros.settings import Settings, setting


@dataclass(frozen=True)
class SessionSettings(Settings):
    max_targets: int = setting(8, "Targets followed at once.", (1, 64), live=True)
    history_seconds: float = setting(2.0, "How old the frame of a stamped box may be.", (0, 60))
    history_megabytes: int = setting(
        96, "The most memory for those frames. Older ones shrink to fit.", (1, 8192)
    )
    detector_class: str = setting(
        "", "The class_id to take from the detector. Empty: any.", live=True
    )
    detector_score: float = setting(
        0.5, "The lowest score to take from the detector.", (0, 1), live=True
    )
    detector_starts: str = setting(
        "once",
        "When the detector chooses a target: at the start and after ~/reset, never, "
        "or whenever there is none.",
        choices=("once", "never", "always"),
        live=True,
    )
