"""MCAP files. One that has no summary, as after a loss of power, is indexed by reading it."""

import heapq
import io
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from deeptrack_ros.media.bag_files import MAGICS
from deeptrack_ros.media.storage.base import Channel, Stored

# What starts each record: its opcode and its length.
PREFIX = struct.Struct("<BQ")
LARGEST_RECORD = 2**31


class _Block(NamedTuple):
    """A chunk, or a message that is in none."""

    start: int
    offset: int
    end: int
    channel_ids: Collection[int]
    """Empty if they are not known."""


class McapFile:
    def __init__(self, path: Path, on_damage: Callable[[str], None]) -> None:
        self._path, self._on_damage = path, on_damage
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, records.Channel] = {}
        self._blocks: list[_Block] = []
        with path.open("rb") as file:
            counts = self._read_summary(file) or self._scan(file)
        self._blocks.sort(key=lambda block: block[:2])
        self.counts: Counter[Channel] = Counter()
        for id in self._channels:
            self.counts[self._channel(id)] += counts.get(id, 0)
        self.start = min((block.start for block in self._blocks), default=0)
        self.end = max((block.end for block in self._blocks), default=0)

    def messages(self, channels: Collection[Channel], start: int) -> Iterator[Stored]:
        wanted = {id: self._channel(id) for id in self._channels if self._channel(id) in channels}
        waiting: list[tuple[int, int, int, Stored]] = []  # A heap, as chunks can overlap in time.
        with self._path.open("rb") as file:
            for block in self._blocks:
                if block.end < start or wanted.keys().isdisjoint(block.channel_ids or wanted):
                    continue
                while waiting and waiting[0][:2] < block[:2]:
                    yield heapq.heappop(waiting)[-1]
                file.seek(block.offset)
                for place, record in enumerate(self._contents(*_next_record(file))):
                    if isinstance(record, records.Message) and record.channel_id in wanted:
                        stored = wanted[record.channel_id], record.log_time, record.data
                        if record.log_time >= start:
                            heapq.heappush(waiting, (record.log_time, block.offset, place, stored))
        yield from (entry[-1] for entry in sorted(waiting))

    def close(self) -> None:
        """Nothing stays open, so a bag can be split into any number of files."""

    def _channel(self, id: int) -> Channel:
        channel = self._channels[id]
        schema = self._schemas.get(channel.schema_id)
        is_ros = schema and channel.message_encoding in ("cdr", "ros1")
        name = schema.name if schema and is_ros else "unknown"
        return Channel(channel.topic, name, channel.message_encoding == "ros1")

    def _read_summary(self, file: BinaryIO) -> dict[int, int]:
        """The count of each channel's messages; none if the summary is not to be had."""
        summary = None
        with suppress(Exception):  # Damaged bytes raise whatever the parser trips on.
            summary = SeekingReader(file, record_size_limit=LARGEST_RECORD).get_summary()
        if not (summary and summary.statistics and summary.chunk_indexes):
            return {}
        counts = summary.statistics.channel_message_counts
        if not (counts and summary.schemas and counts.keys() <= summary.channels.keys()):
            return {}
        self._schemas, self._channels = summary.schemas, summary.channels
        self._blocks = [
            _Block(c.message_start_time, c.chunk_start_offset, c.message_end_time, ids)
            for c in summary.chunk_indexes
            for ids in [tuple(c.message_index_offsets)]
        ]
        return counts

    def _scan(self, file: BinaryIO) -> dict[int, int]:
        counts: Counter[int] = Counter()
        offset = file.seek(len(MAGICS["mcap"]))
        while (found := _next_record(file))[0] not in (Opcode.DATA_END, Opcode.FOOTER):
            if not found[0]:
                self._on_damage("is cut short")
                break
            ids, times = [], []
            for record in self._contents(*found):
                if isinstance(record, records.Schema):
                    self._schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    self._channels[record.id] = record
                else:
                    ids.append(record.channel_id)
                    times.append(record.log_time)
            if ids:
                self._blocks.append(_Block(min(times), offset, max(times), tuple(set(ids))))
                counts.update(ids)
            offset = file.tell()
        return counts

    def _contents(self, opcode: int, body: bytes, is_whole: bool) -> list[Any]:
        """A record's schemas, channels and messages, as far as they are sound."""
        found = []
        try:
            for record in _parse(opcode, body, is_whole):
                found.append(record)
        except Exception:  # As above.
            self._on_damage("has a damaged chunk" if is_whole else "is cut short")
        return found


def _next_record(file: BinaryIO) -> tuple[int, bytes, bool]:
    """Its opcode, as much of its body as there is, and whether that is all. 0 if there is none."""
    opcode, length = PREFIX.unpack(file.read(PREFIX.size).ljust(PREFIX.size, b"\0"))
    if not 0 < length <= LARGEST_RECORD:
        return 0, b"", False
    body = file.read(length)
    return opcode, body, len(body) == length


def _parse(opcode: int, body: bytes, is_whole: bool) -> Iterator[Any]:
    stream = ReadDataStream(io.BytesIO(body))
    if opcode == Opcode.CHUNK:
        data = _unpacked(records.Chunk.read(stream), is_whole)
        inside = io.BytesIO(data)
        while inside.tell() < len(data):
            yield from _parse(*_next_record(inside))
    elif not (opcode and is_whole):
        raise ValueError("not a whole record")
    elif opcode == Opcode.MESSAGE:
        yield records.Message.read(stream, len(body))
    elif opcode == Opcode.CHANNEL:
        yield records.Channel.read(stream)
    elif opcode == Opcode.SCHEMA:
        yield records.Schema.read(stream)


def _unpacked(chunk: records.Chunk, is_whole: bool) -> bytes:
    """Also the start of a chunk that was cut short, which the library's reader would refuse."""
    data, size = chunk.data, min(chunk.uncompressed_size, LARGEST_RECORD)
    if chunk.compression == "zstd":
        data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(size)
    elif chunk.compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
    if is_whole and (len(data) != size or chunk.uncompressed_crc not in (0, zlib.crc32(data))):
        raise ValueError("the chunk fails its checks")
    return data
