"""Who is measured: a tracker with its settings, a peer, or a folder of published boxes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2

import deeptrack_ros
from deeptrack_ros.errors import SettingError
from deeptrack_ros.evaluation import botsort
from deeptrack_ros.evaluation.peers import LEAST_SCORES, PEERS, Peer, model_files
from deeptrack_ros.evaluation.playing import WITH_DETECTOR
from deeptrack_ros.files import digest_of
from deeptrack_ros.settings import Declaration, refuse_unknown
from deeptrack_ros.trackers import TRACKERS, create_tracker
from deeptrack_ros.trackers.base import Tracker

ENTRANT_CHOICE = Declaration(
    "fusion", "What to measure.", choices=(*TRACKERS, *PEERS, botsort.NAME)
)
# The packages whose code and weights can change a box.
TRACKER_PACKAGES = "core", "features", "filters", "inference", "targets", "trackers"


@dataclass(frozen=True)
class Entrant:
    """One seed of one tracker. Those with the same label are averaged."""

    label: str
    name: str
    settings: tuple[tuple[str, Any], ...]

    def create(self) -> Tracker | botsort.BotSort:
        settings = dict(self.settings)
        if self.name == botsort.NAME:
            return botsort.BotSort(settings["threads"])
        if self.name in PEERS:
            threads = settings.pop("threads")
            return Peer(self.name, settings, threads)
        return create_tracker(self.name, **settings)

    def runs_under(self, protocol: str) -> bool:
        """OpenCV's peers cannot use a detector, and BoT-SORT cannot do without."""
        return self.name in TRACKERS or (self.name == botsort.NAME) == (protocol == WITH_DETECTOR)

    @property
    def recipe(self) -> dict[str, Any]:
        """Everything about the entrant that can change its boxes."""
        recipe: dict[str, Any] = {"tracker": self.name, "settings": dict(self.settings)}
        recipe["opencv"] = cv2.__version__
        if self.name in LEAST_SCORES:
            recipe["least_score"] = LEAST_SCORES[self.name]
        if self.name == botsort.NAME:
            recipe["version"] = botsort.installed_version()
        # Free text names peers' models, or a file or a folder of weights.
        own = TRACKERS[self.name].settings.declarations() if self.name in TRACKERS else {}
        paths = [
            Path(value).expanduser()
            for name, value in self.settings
            if value and isinstance(value, str) and not (name in own and own[name].choices)
        ]
        paths += _tracker_sources() if self.name in TRACKERS else []
        return {**recipe, "files": _digest(tuple(paths))}


def entrants_of(
    label: str, common: Mapping[str, Any], seeds: int, peer_weights: Path | None
) -> list[Entrant]:
    """From a label like "hcft" or "hcft:backbone=resnet18,channels=32", and settings for all."""
    name, _, own = label.partition(":")
    name = ENTRANT_CHOICE.check("tracker", name)
    if name not in TRACKERS:
        if own:
            raise SettingError(f"{name} runs with its own defaults, and takes no settings")
        files = model_files(name, peer_weights) if name in PEERS else {}
        settings = {"threads": common.get("threads", 1), **files}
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
    return [*sorted(root.glob("*.py")), *(root / package for package in TRACKER_PACKAGES)]


@cache
def _digest(paths: tuple[Path, ...]) -> str:
    """Of those files, and of all the files under those folders."""
    files = (file for path in paths for file in (path, *sorted(path.rglob("*"))))
    return digest_of(file for file in files if file.is_file() and "__pycache__" not in file.parts)
