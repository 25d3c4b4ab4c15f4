"""rosbag2's sqlite3 files. Only the columns that every version has are read."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from deeptrack_ros.files import writing
from deeptrack_ros.media.bag_files import JOURNALS
from deeptrack_ros.media.storage.base import Channel, Stored

ROW = np.dtype([("id", "i8"), ("topic", "i8"), ("time", "i8")])
ROWS = (
    "SELECT id, ifnull(topic_id | 0, -1), ifnull(timestamp | 0, 0) FROM messages "
    "WHERE id >= ? ORDER BY id LIMIT ?"
)
LARGEST_ID = 2**40


class SqliteFile:
    def __init__(self, path: Path, on_damage: Callable[[str], None], scratch: Callable[[], Path]):
        self._on_damage = on_damage
        path = _recovered(path.resolve(), scratch)
        self._uri = f"{path.as_uri()}?immutable=1"  # So that sqlite puts no file beside it.
        with closing(self._connect()) as database:
            [(page,)] = database.execute("PRAGMA page_size")
            if path.stat().st_size % page:  # sqlite would fill the page up with zeros.
                on_damage("is damaged or cut short")
            topics = database.execute("SELECT id, name, type FROM topics")
            self._channels = {id: Channel(name, type_name) for id, name, type_name in topics}
            rows = np.fromiter(self._scan(database), ROW)
        self._rows = rows[np.argsort(rows["time"], kind="stable")]
        self.counts: Counter[Channel] = Counter()
        for id, channel in self._channels.items():
            self.counts[channel] += int((rows["topic"] == id).sum())
        times = self._rows["time"] if len(rows) else [0]
        self.start, self.end = int(times[0]), int(times[-1])

    def messages(self, channels: Collection[Channel], start: int) -> Iterator[Stored]:
        ids = [id for id, channel in self._channels.items() if channel in channels]
        rows = self._rows[np.isin(self._rows["topic"], ids) & (self._rows["time"] >= start)]
        with closing(self._connect()) as database:
            for id, topic, time in map(np.void.item, rows):
                try:
                    found = database.execute("SELECT data FROM messages WHERE id = ?", (id,))
                    [(data,)] = found
                except (sqlite3.DatabaseError, ValueError):
                    data = None
                # No message is empty, so the caller counts this one as damaged.
                yield self._channels[topic], time, data if isinstance(data, bytes) else b""

    def close(self) -> None:
        """Nothing stays open, so a bag can be split into any number of files."""

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._uri, uri=True)
        # Without this, sqlite refuses all of a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _scan(self, database: sqlite3.Connection) -> Iterator[tuple[int, int, int]]:
        """Every row that can be reached. Past a damaged page, it probes in growing steps."""
        id, failures = 0, 0
        while id < LARGEST_ID:
            first = id
            try:
                for row in database.execute(ROWS, (id, 1 if failures else -1)):
                    if row[0] < id or row[1] not in self._channels:  # As on a page of zeros.
                        raise sqlite3.DatabaseError
                    yield row
                    id = row[0] + 1
            except sqlite3.DatabaseError:
                self._on_damage("is damaged or cut short")
                id += int(1.1**failures) if failures else 0
                failures += 1
                continue
            if id == first:
                return
            failures = 0


def _recovered(path: Path, scratch: Callable[[], Path]) -> Path:
    """A journal is applied by writing to the database, so that is done to a copy."""
    journals = [path.with_name(path.name + suffix) for suffix in JOURNALS]
    journals = [file for file in journals if file.is_file() and file.stat().st_size]
    if not journals:
        return path
    folder = scratch()
    with writing(f"a working copy of {path.name} in {folder}"):
        for file in (path, *journals):
            shutil.copyfile(file, folder / file.name)
    with closing(sqlite3.connect(folder / path.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return folder / path.name
