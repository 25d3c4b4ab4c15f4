"""Finds a backbone's pretrained weights: in the user's folder, in the cache, or on the hub."""

import logging
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from deeptrack_ros.errors import ModelError
from deeptrack_ros.features.catalogue import Backbone

WEIGHTS_FILE = "model.safetensors"

logger = logging.getLogger(__name__)


def find_weights(backbone: Backbone, weights_dir: str = "") -> Path:
    """The weights file. The network is used only if no folder is named and none is cached."""
    if weights_dir:
        return _find_in_folder(backbone, Path(weights_dir).expanduser())
    cached = try_to_load_from_cache(backbone.repository, WEIGHTS_FILE, revision=backbone.revision)
    return Path(cached) if isinstance(cached, str) else _download(backbone)


def place_in_folder(backbone: Backbone, folder: Path) -> Path:
    """Where a `weights_dir` keeps this backbone's weights."""
    return folder / backbone.model / WEIGHTS_FILE


def _find_in_folder(backbone: Backbone, folder: Path) -> Path:
    places = place_in_folder(backbone, folder), folder / WEIGHTS_FILE
    for place in places:
        if place.is_file():
            return place
    raise ModelError(
        f"weights_dir has no weights: found neither {places[0]} nor {places[1]}. "
        f"Fill it with `deeptrack fetch-weights --weights-dir {folder}`."
    )


def _download(backbone: Backbone) -> Path:
    logger.info("downloading %s, once", backbone.repository)
    try:
        return Path(hf_hub_download(backbone.repository, WEIGHTS_FILE, revision=backbone.revision))
    except Exception as error:  # The hub's HTTP library, and so its errors, varies by version.
        raise ModelError(
            f"the weights {backbone.repository} are not cached, and the download failed "
            f"({type(error).__name__}). With a network, run `deeptrack fetch-weights`; or run it "
            "on another machine with `--weights-dir DIR`, copy DIR here and set weights_dir."
        ) from error
