"""Chooses which of a bag's topics feed which of the tracker's inputs."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.encodings import depths_of
from deeptrack_ros.media.messages import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, INPUTS, TRANSFORMS
from deeptrack_ros.settings import Settings, setting

if TYPE_CHECKING:
    from deeptrack_ros.media.bags import BagReader

NOT_A_CAMERA = ("depth", "debug_image")
# What image_transport adds to a topic's name. Of one camera's topics, the first is read.
COLOUR_TRANSPORTS = ("", "/compressed", "/zstd")
DEPTH_TRANSPORTS = ("", "/compressedDepth", "/zstd", "/compressed")

logger = logging.getLogger(__name__)


def base_of(topic: str) -> str:
    """An image topic's name without its transport."""
    base, _, last = topic.rpartition("/")
    return base if f"/{last}" in DEPTH_TRANSPORTS else topic


@dataclass(frozen=True)
class BagSettings(Settings):
    image_topic: str = setting("", "The bag's camera topic. Empty: its only one.")
    tracker_name: str = setting(
        "", "The recorded tracker whose boxes to use, such as /left/deeptrack. Empty: its only one."
    )
    detector_topic: str = setting("", "The bag's detector topic. Empty: use none.")
    camera_info_topic: str = setting("", "The bag's camera_info. Empty: any beside the image.")
    depth_topic: str = setting(
        "", "The bag's registered depth images, or none. Empty: those of the image's frame."
    )


def choose_topics(bag: "BagReader", settings: BagSettings, with_boxes: bool) -> dict[str, str]:
    """The node's name for each topic that is to be played. The camera's comes first."""
    topics = {_camera(bag, settings.image_topic): "image"}
    if with_boxes:
        topics |= _recorded_boxes(bag, settings.tracker_name)
    if settings.detector_topic:
        topics[named(bag, settings.detector_topic, INPUTS["detector"].type_name)] = "detector"
    topics |= _geometry(bag, settings, next(iter(topics)))
    if {"depth", "detector"} & set(topics.values()):
        topics |= {name: name for name in ("/tf_static", "/tf") if name in bag.of_type(TRANSFORMS)}
    return topics


def named(bag: "BagReader", given: str, *type_names: str, transports: Sequence[str] = ("",)) -> str:
    choices, name = bag.of_type(*type_names), "/" + given.strip("/")
    for candidate in (base + transport for transport in transports for base in (name, given)):
        if candidate in choices:
            return candidate
    raise InputError(
        f"{bag.path} has no {type_names[0]} on {given}; it has: {', '.join(choices) or 'none'}"
    )


def _camera(bag: "BagReader", given: str) -> str:
    images = bag.of_type(IMAGE, COMPRESSED_IMAGE)
    if not images:
        raise InputError(f"{bag.path} has no images; its topics: {', '.join(bag.topics) or 'none'}")
    cameras = {base_of(n) for n in images if not any(word in n.lower() for word in NOT_A_CAMERA)}
    if not given and len(cameras) != 1:
        raise InputError(f"choose the image topic of {bag.path} from: {', '.join(images)}")
    return named(bag, given or cameras.pop(), IMAGE, COMPRESSED_IMAGE, transports=COLOUR_TRANSPORTS)


def _geometry(bag: "BagReader", settings: BagSettings, camera: str) -> dict[str, str]:
    beside = f"{base_of(camera).rpartition('/')[0]}/camera_info"
    depth = "" if settings.depth_topic == "none" else settings.depth_topic
    if not (settings.camera_info_topic or depth or beside in bag.of_type(CAMERA_INFO)):
        return {}
    topics = {named(bag, settings.camera_info_topic or beside, CAMERA_INFO): "camera_info"}
    if depth or (not settings.depth_topic and (depth := _depth_for(bag, camera))):
        topics[named(bag, depth, IMAGE, COMPRESSED_IMAGE, transports=DEPTH_TRANSPORTS)] = "depth"
    if camera in topics:
        raise InputError(f"{camera} cannot be both the image topic and the depth topic")
    return topics


def _depth_for(bag: "BagReader", camera: str) -> str:
    """The depth in the camera's frame, or else the only one, which TF may yet show to be so."""
    others = [n for n in bag.of_type(IMAGE, COMPRESSED_IMAGE) if base_of(n) != base_of(camera)]
    frames = {}
    for topic in (name for name in others if "depth" in name.lower()):
        with suppress(InputError, StopIteration):
            first = next(bag.records([topic])).message()
            depths_of(first)  # A depth camera's colour image has the word in its name too.
            frames[base_of(topic)] = first.header.frame_id
    ours = None
    with suppress(InputError, StopIteration):
        ours = next(bag.records([camera])).message().header.frame_id
    choices = [topic for topic in frames if frames[topic] == ours] or list(frames)
    if len(choices) > 1:
        logger.warning("for 3D results, choose the depth topic from: %s", ", ".join(choices))
    return choices[0] if len(choices) == 1 else ""


def _recorded_boxes(bag: "BagReader", given: str) -> dict[str, str]:
    by_tracker: dict[str, dict[str, str]] = {}
    for name, kind in INPUTS.items():
        for topic in bag.of_type(kind.type_name):
            tracker, _, last = topic.rpartition("/")
            if name == f"~/{last}":
                by_tracker.setdefault(tracker, {})[topic] = name
    if not given and len(by_tracker) < 2:
        return next(iter(by_tracker.values()), {})
    if (name := "/" + given.strip("/")) not in by_tracker:
        choices = ", ".join(by_tracker) or "none"
        raise InputError(f"choose the tracker name of {bag.path} from: {choices}")
    return by_tracker[name]
