"""Writes MCAP and sqlite3 bags, with no ROS."""

import re
import sqlite3
from pathlib import Path
from typing import Any, Final

from rosbags.rosbag2 import StoragePlugin, Writer, WriterError

from deeptrack_ros.errors import InputError
from deeptrack_ros.files import writing
from deeptrack_ros.media.bag_types import typestore
from deeptrack_ros.media.bags import Record
from deeptrack_ros.media.output_places import remove_bag

# The oldest that the library writes, and so the one that the most distros read.
BAG_VERSION: Final = 8
ERRORS = sqlite3.Error, WriterError


class BagWriter:
    """Closing it, for whatever reason, leaves a whole bag."""

    def __init__(self, folder: Path, storage: str = "sqlite3", replace: bool = False) -> None:
        # The library hands the path to sqlite as a URI, where these would name another file.
        if storage == "sqlite3" and re.search(r"[?#]|%[0-9a-fA-F]{2}", str(folder)):
            raise InputError(f"cannot write {folder}: the path of a sqlite3 bag has ?, # or %")
        self._folder, plugin = folder, StoragePlugin[storage.upper()]
        with writing(folder, *ERRORS):
            if replace:
                remove_bag(folder)
            self._writer = Writer(folder, version=BAG_VERSION, storage_plugin=plugin)
            self._writer.open()
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, nanoseconds: int, message: Any) -> None:
        type_name = message.__msgtype__
        data = typestore().serialize_cdr(message, type_name)
        self.write_record(Record(topic, type_name, nanoseconds, bytes(data)))

    def write_record(self, record: Record) -> None:
        with writing(self._folder, *ERRORS):
            if record.topic not in self._connections:
                self._connections[record.topic] = self._writer.add_connection(
                    record.topic, record.type_name, typestore=typestore()
                )
            self._writer.write(self._connections[record.topic], record.nanoseconds, record.data)

    def close(self) -> None:
        with writing(self._folder, *ERRORS):
            self._writer.close()
