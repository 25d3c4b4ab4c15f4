"""Finds a backbone's pretrained weights: in the user's folder, in the cache, or on the hub."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError

import torch
from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.constants import HF_HUB_CACHE
from safetensors import SafetensorError
from safetensors.torch import load_file

from deeptrack_ros.errors import DeeptrackError, ModelError
from deeptrack_ros.features.catalogue import Backbone
from deeptrack_ros.files import NO_ROOM, cache_folders, digest_of

logger = logging.getLogger(__name__)


def find_weights(backbone: Backbone, weights_dir: str = "") -> Path:
    """The weights file. The network is used only if no folder is named and none is cached."""
    if weights_dir:
        return _find_in_folder(backbone, Path(weights_dir).expanduser())
    try:
        return _from_torchvision(backbone) if backbone.url else _from_hub(backbone)
    except DeeptrackError:
        raise
    except Exception as error:  # The hub's HTTP library, and so its errors, varies by version.
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise ModelError(f"cannot cache the weights {backbone.model}: {error}") from error
        raise ModelError(
            f"the weights {backbone.model} are not cached, and the download failed "
            f"({type(error).__name__}). With a network, run `deeptrack fetch-weights`; or run it "
            "on another machine with `--weights-dir DIR`, copy DIR here and set weights_dir."
        ) from error


def load_weights(network: torch.nn.Module, file: Path) -> None:
    try:
        is_pickle = file.suffix == ".pth"
        network.load_state_dict(
            torch.load(file, "cpu", weights_only=True) if is_pickle else load_file(file)
        )
    except (SafetensorError, UnpicklingError, EOFError, RuntimeError) as error:
        raise ModelError(
            f"{file} is damaged, or holds another network's weights. "
            "Replace it; `deeptrack fetch-weights` downloads a backbone that is missing."
        ) from error


def place_in_folder(backbone: Backbone, folder: Path) -> Path:
    """Where a `weights_dir` keeps this backbone's weights."""
    return folder / backbone.model / backbone.file_name


def _find_in_folder(backbone: Backbone, folder: Path) -> Path:
    places = place_in_folder(backbone, folder), folder / backbone.file_name
    for place in places:
        if place.is_file():
            return place
    raise ModelError(
        f"weights_dir has no weights: found neither {places[0]} nor {places[1]}. "
        f"Fill it with `deeptrack fetch-weights --weights-dir {folder}`."
    )


def _from_hub(backbone: Backbone) -> Path:
    file, revision = (backbone.repository, backbone.file_name), backbone.revision
    for folder in cache_folders(Path(HF_HUB_CACHE)):
        cached = None
        with suppress(OSError):  # HOME may be another user's.
            cached = try_to_load_from_cache(*file, folder, revision)
        if isinstance(cached, str) and _is_sound(Path(cached)):
            return Path(cached)
    logger.info("downloading %s, %s", backbone.repository, "as it is damaged" if cached else "once")
    # Fails at once with no network, where the download would keep trying.
    get_hf_file_metadata(hf_hub_url(*file, revision=revision))
    again = bool(cached)
    return Path(hf_hub_download(*file, revision=revision, cache_dir=folder, force_download=again))


def _is_sound(cached: Path) -> bool:
    """The hub's cache links each name to a file that is named for its SHA-256."""
    return not cached.is_symlink() or cached.resolve().name.startswith(digest_of([cached]))


def _from_torchvision(backbone: Backbone) -> Path:
    for folder in cache_folders(Path(torch.hub.get_dir()) / "checkpoints"):
        path = folder / backbone.file_name
        if os.path.isfile(path) and digest_of([path]).startswith(backbone.revision):
            return path
    logger.info("downloading %s, once", backbone.url)
    torch.hub.download_url_to_file(backbone.url, str(path), hash_prefix=backbone.revision)
    return path
