"""ROS 1's .bag files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader

from deeptrack_ros.media.storage.base import Channel, Stored


class Ros1File:
    def __init__(self, path: Path, on_damage: Callable[[str], None]) -> None:
        self._reader, self._on_damage = Reader(path), on_damage
        self._reader.open()
        self.counts: Counter[Channel] = Counter()
        for connection in self._reader.connections:
            self.counts[_channel(connection)] += connection.msgcount
        self.start, self.end = self._reader.start_time, self._reader.end_time

    def messages(self, channels: Collection[Channel], start: int) -> Iterator[Stored]:
        connections = [c for c in self._reader.connections if _channel(c) in channels]
        if not connections:  # The library would take that for all of them.
            return
        try:
            for connection, time, data in self._reader.messages(connections, start):
                yield _channel(connection), time, bytes(data)
        except Exception:  # Each decompressor has errors of its own.
            self._on_damage("is damaged, and was read only up to there")

    def close(self) -> None:
        self._reader.close()


def _channel(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype.replace("/msg/", "/"), is_ros1=True)
