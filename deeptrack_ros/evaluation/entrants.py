"""Who is measured: a tracker with its settings, a peer, or a folder of published boxes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2

import deeptrack_ros
from deeptrack_ros.errors import SettingError
from deeptrack_ros.evaluation.peers import PEERS, Peer, model_files
from deeptrack_ros.files import digest_of
from deeptrack_ros.settings import Declaration, refuse_unknown
from deeptrack_ros.trackers import TRACKERS, create_tracker
from deeptrack_ros.trackers.base import Tracker

ENTRANT_CHOICE = Declaration("fusion", "What to measure.", choices=(*TRACKERS, *PEERS))


@dataclass(frozen=True)
class Entrant:
    """One seed of one tracker. Those with the same label are averaged."""

    label: str
    name: str
    settings: tuple[tuple[str, Any], ...]

    def create(self) -> Tracker:
        settings = dict(self.settings)
        if self.name in PEERS:
            threads = settings.pop("threads")
            return Peer(self.name, settings, threads)
        return create_tracker(self.name, **settings)

    @property
    def recipe(self) -> dict[str, Any]:
        """Everything about the entrant that can change its boxes."""
        recipe = {"tracker": self.name, "settings": dict(self.settings), "opencv": cv2.__version__}
        # Settings that name a file are peers' models and retrained weights.
        files = [Path(value) for _, value in self.settings if isinstance(value, str)]
        files += [] if self.name in PEERS else _tracker_sources()
        return {**recipe, "files": _digest(tuple(files))}


def entrants_of(
    label: str, common: Mapping[str, Any], seeds: int, peer_weights: Path | None
) -> list[Entrant]:
    """From a label like "hcft" or "hcft:backbone=resnet18,channels=32", and settings for all."""
    name, _, own = label.partition(":")
    name = ENTRANT_CHOICE.check("tracker", name)
    if name in PEERS:
        if own:
            raise SettingError(f"{name} runs with OpenCV's defaults, and takes no settings")
        settings = {"threads": common.get("threads", 1), **model_files(name, peer_weights)}
        return [Entrant(label, name, tuple(settings.items()))]
    group = TRACKERS[name].settings
    declarations = group.declarations()
    texts = dict(pair.partition("=")[::2] for pair in own.split(",") if pair)
    refuse_unknown(texts, declarations)
    values = {key: value for key, value in common.items() if key in declarations}
    settings = asdict(group.from_values(values | texts))
    return [
        Entrant(label, name, tuple({**settings, "seed": settings["seed"] + n}.items()))
        for n in range(seeds)
    ]


@cache
def _tracker_sources() -> list[Path]:
    root = Path(deeptrack_ros.__file__).parent
    patterns = "*.py", "features/*.py", "parts/*.*", "trackers/*.py"
    return [file for pattern in patterns for file in sorted(root.glob(pattern))]


@cache
def _digest(files: tuple[Path, ...]) -> str:
    return digest_of(file.expanduser() for file in files if file.expanduser().is_file())
