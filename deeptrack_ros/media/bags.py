"""Reads and writes MCAP and sqlite3 bags, with no ROS."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Final, NamedTuple

from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.messages import Composer

# The oldest that the library writes, and so the one that the most distros read.
BAG_VERSION: Final = 8


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in sorted(Path(__file__).with_name("vision_msgs").glob("*.msg")):
        store.register(get_types_from_msg(file.read_text(), f"vision_msgs/msg/{file.stem}"))
    return store


compose = Composer(lambda name: typestore().types[name])


class Record(NamedTuple):
    topic: str
    type_name: str
    nanoseconds: int
    """When it was recorded."""
    data: bytes

    def message(self) -> Any:
        try:
            return typestore().deserialize_cdr(self.data, self.type_name)
        except Exception as error:  # Damaged bytes raise whatever the parser trips on.
            raise InputError(f"a message on {self.topic} is damaged ({error})") from None


class BagReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._reader = Reader(path)
            self._reader.open()
        except Exception as error:  # Each storage library has errors of its own.
            raise InputError(f"{path} is not a readable ROS 2 bag: {error}") from None
        self.topics = {name: t for name, t in self._reader.topics.items() if t.msgcount}
        self.seconds = self._reader.duration * 1e-9

    def of_type(self, *type_names: str) -> list[str]:
        return sorted(name for name, topic in self.topics.items() if topic.msgtype in type_names)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording."""
        connections = [c for name in topics for c in self.topics[name].connections]
        try:
            for connection, time, data in self._reader.messages(connections):
                yield Record(connection.topic, connection.msgtype, time, bytes(data))
        except Exception as error:
            raise InputError(f"{self.path} is damaged from here on: {error}") from None

    def close(self) -> None:
        self._reader.close()


class BagWriter:
    """`folder` must not exist. Closing it, for whatever reason, leaves a whole bag."""

    def __init__(self, folder: Path, storage: str = "sqlite3") -> None:
        self._writer = Writer(
            folder, version=BAG_VERSION, storage_plugin=StoragePlugin[storage.upper()]
        )
        self._writer.open()
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, nanoseconds: int, message: Any) -> None:
        type_name = message.__msgtype__
        data = typestore().serialize_cdr(message, type_name)
        self.write_record(Record(topic, type_name, nanoseconds, bytes(data)))

    def write_record(self, record: Record) -> None:
        if record.topic not in self._connections:
            self._connections[record.topic] = self._writer.add_connection(
                record.topic, record.type_name, typestore=typestore()
            )
        self._writer.write(self._connections[record.topic], record.nanoseconds, record.data)

    def close(self) -> None:
        self._writer.close()
