"""Reads bags with no ROS. The storage files are trusted over the metadata and over their names."""

import logging
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from ruamel.yaml import YAML

from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.files import writing
from deeptrack_ros.media.bag_files import METADATA, ZSTD_MAGIC, kind_of, storage_files
from deeptrack_ros.media.bag_types import FROM_ROS1, typestore
from deeptrack_ros.media.footage import ROUNDING, WHOLE, Span
from deeptrack_ros.media.losses import Losses
from deeptrack_ros.media.storage.base import Channel, Storage
from deeptrack_ros.media.storage.mcap_file import McapFile
from deeptrack_ros.media.storage.ros1_file import Ros1File
from deeptrack_ros.media.storage.sqlite_file import SqliteFile

# In bytes: more than an 8K image with four channels of 16 bits.
LARGEST_MESSAGE = 2**29

logger = logging.getLogger(__name__)


class Record(NamedTuple):
    topic: str
    type_name: str
    nanoseconds: int
    """When it was recorded."""
    data: bytes
    """In CDR."""

    def message(self) -> Any:
        try:
            return typestore().deserialize_cdr(self.data, self.type_name)
        except Exception as error:  # Damaged bytes raise whatever the parser trips on.
            raise InputError(f"it is not a whole {self.type_name} ({error})") from None


class Topic(NamedTuple):
    type_name: str
    size: int
    """In messages."""


class BagReader:
    """What cannot be read is passed over. Call `losses.check` after the last record."""

    def __init__(self, path: Path) -> None:
        self.path = path = path.parent if path.name == METADATA else path
        self.losses, self._closers = Losses(path, "message"), ExitStack()
        try:
            self._files = sorted(self._open_all(), key=lambda file: file.start)
        except BaseException:
            self.close()
            raise
        counts: Counter[tuple[str, str]] = Counter()
        for file in self._files:
            for channel, count in (+file.counts).items():
                counts[channel.topic, _type_of(channel)] += count
        # A topic that was recorded with two types gets the commoner.
        self.topics = {name: Topic(kind, n) for (name, kind), n in counts.most_common()[::-1]}
        self.start = self._files[0].start if self._files else 0
        self.seconds = (max((file.end for file in self._files), default=0) - self.start) * 1e-9

    def of_type(self, *type_names: str) -> list[str]:
        return sorted(name for name, topic in self.topics.items() if topic.type_name in type_names)

    def records(self, topics: Collection[str], span: Span = WHOLE) -> Iterator[Record]:
        """In the order of recording."""
        start = self.start + round(min(max(span.start - ROUNDING, 0), self.seconds + 1) * 1e9)
        wanted = {(name, self.topics[name].type_name) for name in topics}
        for file in self._files:
            channels = {c for c in file.counts if (c.topic, _type_of(c)) in wanted}
            for channel, nanoseconds, data in file.messages(channels, start):
                if span.is_over((nanoseconds - self.start) * 1e-9):
                    break
                yield Record(channel.topic, _type_of(channel), nanoseconds, _as_cdr(channel, data))

    def close(self) -> None:
        self._closers.close()

    def _open_all(self) -> Iterator[Storage]:
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist")
        files = storage_files(self.path) if self.path.is_dir() else [self.path]
        failures = []
        for file in files:
            try:
                storage = self._closers.enter_context(closing(self._open(file, file.name)))
            except DeeptrackError:
                raise
            except Exception as error:  # Each storage library has errors of its own.
                failures.append(str(error))
                self.losses.gap(f"{file.name} cannot be read ({error})")
                continue
            if +storage.counts:
                yield storage
        if len(failures) == len(files):
            reason = failures[0] if failures else "it has no .mcap, .db3 or .bag file"
            raise InputError(f"{self.path} is not a readable bag: {reason}")
        if len(listed := _listed_files(self.path)) > len(files):
            missing = [name for name in listed if not (self.path / name).exists()]
            self.losses.gap(f"{METADATA} lists files that are missing: {', '.join(missing)}")

    def _open(self, file: Path, name: str) -> Storage:
        def on_damage(what: str) -> None:
            self.losses.gap(f"{name} {what}")

        kind = kind_of(file)
        if kind == "zstd" and file.name == name:
            return self._open(self._decompressed(file), name)
        if kind == "sqlite3":
            return SqliteFile(file, on_damage, self._scratch)
        if kind == "mcap":
            return McapFile(file, on_damage)
        if kind == "ros1":
            return Ros1File(file, on_damage)
        raise ValueError("it is not in MCAP, sqlite3 or ROS 1's format")

    def _decompressed(self, file: Path) -> Path:
        copy = self._scratch() / f"{file.name}.plain"
        logger.info("unpacking %s into %s", file.name, copy.parent)
        with file.open("rb") as packed, writing(copy), copy.open("wb") as plain:
            try:
                zstandard.ZstdDecompressor().copy_stream(packed, plain)
            except zstandard.ZstdError:
                self.losses.gap(f"{file.name} is damaged, and was read only up to there")
        return copy

    def _scratch(self) -> Path:
        with writing("a temporary folder"):
            folder = tempfile.TemporaryDirectory(prefix="deeptrack-")
        return Path(self._closers.enter_context(folder))


def _type_of(channel: Channel) -> str:
    return FROM_ROS1.get(channel.type_name, "ROS 1") if channel.is_ros1 else channel.type_name


def _as_cdr(channel: Channel, data: bytes) -> bytes:
    """Empty if it is damaged, which `Record.message` then reports."""
    with suppress(Exception):
        if channel.is_ros1:
            return bytes(typestore().ros1_to_cdr(data, _type_of(channel)))
        if not data.startswith(ZSTD_MAGIC):  # CDR starts with a zero.
            return data
        if zstandard.frame_content_size(data) <= LARGEST_MESSAGE:
            return zstandard.decompress(data, LARGEST_MESSAGE)
    return b""


def _listed_files(folder: Path) -> list[str]:
    with suppress(Exception):  # The metadata may be missing, empty or half written.
        metadata = YAML(typ="safe").load(folder / METADATA)["rosbag2_bagfile_information"]
        return [Path(name).name for name in metadata["relative_file_paths"]]
    return []
