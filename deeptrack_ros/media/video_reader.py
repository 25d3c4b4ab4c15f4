"""Reads a video file, with each frame's own time, and accounts for every frame that is lost."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import av.logging
import numpy as np
from av.video.reformatter import VideoReformatter

from deeptrack_ros.errors import InputError
from deeptrack_ros.limits import MOST_PIXELS, check_image_size
from deeptrack_ros.media.encodings import ImageDecoder
from deeptrack_ros.media.footage import Frame, Source, Span, usable_rate
from deeptrack_ros.media.losses import Losses
from deeptrack_ros.types import Array

# A frame's time in seconds, and the frame if it could be decoded.
Slot = tuple[float, av.VideoFrame | None]
# Once it has lost a keyframe, a decoder gives frames up to so many places too late.
REORDER_DEPTH = 4
# Packets in a row that may give no frame, and no error, in a sound file.
MOST_SILENT = 3


def read_video(path: Path, span: Span) -> Source:
    video = _Video(path, span)
    return Source(video.frames(), video.rate, video.count, video.losses)


def _open(path: Path) -> Any:
    name = str(path.absolute())  # FFmpeg would take the start of `12:30.mp4` for a protocol.
    try:
        return av.open(name)
    except UnicodeDecodeError:  # Only older releases trip on a title that is not UTF-8.
        options: dict[str, Any] = {"metadata_errors": "replace"}
        return av.open(name, **options)


class _Video:
    def __init__(self, path: Path, span: Span) -> None:
        self.losses, self._span = Losses(path, "frame"), span
        try:
            with self._noting_gaps():
                self._file = _open(path)
        except av.FFmpegError as error:
            raise InputError(f"{path} is not a video that can be read: {error.strerror}") from None
        stream = self._file.streams.best("video")
        # FFmpeg would draw a text file as a terminal shows it.
        if stream is None or stream.codec_context is None or self._file.format.name == "tty":
            raise InputError(f"{path} is not a video that can be read")
        self._stream, self._codec = stream, stream.codec_context
        if self._codec.width:
            check_image_size(self._codec.width, self._codec.height)
        self._codec.options = {"max_pixels": str(2 * MOST_PIXELS)}
        self._is_avi = self._file.format.name == "avi"
        self.rate = usable_rate(stream.guessed_rate or stream.average_rate)
        count = stream.frames or round((self._file.duration or 0) / av.time_base * self.rate)
        self.count = len(span.numbers(count, self.rate))
        self._reformatter, self._decoder = VideoReformatter(), ImageDecoder()
        self._packet_count, self._reached = 0, 0.0

    def frames(self) -> Iterator[Frame]:
        with self._file:
            for number, (seconds, frame) in enumerate(self._slots()):
                if self._span.is_over(seconds):
                    return
                if self._span.is_ahead(seconds):
                    continue
                if frame is None:
                    self.losses.skip(f"frame {number}", "it cannot be decoded")
                else:
                    yield Frame(number, seconds, self._image(frame))
            self._check_length()

    def _image(self, frame: av.VideoFrame) -> Array:
        check_image_size(frame.width, frame.height)
        if frame.format.name.startswith("gray1"):  # Thermal footage, of 10 to 16 bits.
            image = self._decoder.convert(frame.to_ndarray(format="gray16le"), "mono16")
        else:
            image = self._reformatter.reformat(frame, format="bgr24").to_ndarray()
        return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))

    def _slots(self) -> Iterator[Slot]:
        """One for each frame of the file, in order. Only what the span needs is decoded."""
        waiting: list[float] = []  # A heap: the times of packets whose frames have yet to come.
        ready: list[Any] = []
        corrupt: set[int] = set()
        damaged = started = False
        for seconds, packet, needed in self._packets():
            is_frame = packet.size and not packet.is_discard  # A trimmed MP4 hides some.
            if not needed:
                yield from [(seconds, None)] if is_frame else []
                continue
            if is_frame:
                heapq.heappush(waiting, seconds)
            if packet.is_corrupt and packet.pts is not None:
                corrupt.add(packet.pts)
            try:
                ready += self._codec.decode(packet)
            except av.FFmpegError:
                damaged = True
                if waiting and not self._is_timed(packet):
                    yield heapq.heappop(waiting), None
            reorder = damaged and all(map(self._is_timed, ready))
            if reorder:
                ready.sort(key=lambda frame: frame.pts)
            while len(ready) > (REORDER_DEPTH if reorder and packet.size else 0):
                frame = ready.pop(0)
                if self._is_timed(frame):
                    seconds = self._seconds(frame.pts)
                else:
                    seconds = waiting[0] if waiting else seconds + 1 / self.rate
                # In a sound file, too, a packet can give no frame: it may be half of one.
                damaged |= started and sum(time < seconds for time in waiting) > MOST_SILENT
                started = True
                while waiting and waiting[0] <= seconds:
                    passed = heapq.heappop(waiting)
                    if passed < seconds and (damaged or self._span.is_ahead(passed)):
                        yield passed, None
                yield seconds, None if frame.is_corrupt or frame.pts in corrupt else frame
        if damaged:
            yield from ((seconds, None) for seconds in sorted(waiting))

    def _is_timed(self, packet_or_frame: Any) -> bool:
        """AVI and bare streams keep only the order of decoding."""
        return not self._is_avi and packet_or_frame.pts is not None

    def _packets(self) -> Iterator[tuple[float, av.Packet, bool]]:
        """Each with its time, and whether it is at or after the last keyframe before the span."""
        held: list[tuple[float, av.Packet]] = []
        ahead = self._span.start > 0
        for seconds, packet in self._demux():
            if ahead and packet.is_keyframe and seconds <= self._span.start:
                yield from ((*pair, False) for pair in held)
                held = []
            held.append((seconds, packet))
            ahead = ahead and self._span.is_ahead(seconds)
            if not ahead:
                yield from ((*pair, True) for pair in held)
                held = []
        yield self._reached, av.Packet(), True  # An empty packet drains the decoder.

    def _demux(self) -> Iterator[tuple[float, av.Packet]]:
        packets = self._file.demux(self._stream)
        while True:
            try:
                with self._noting_gaps():
                    packet = next(packets, None)
            except av.FFmpegError as error:
                self.losses.gap(f"it cannot be read past {self._reached:.2f} s ({error.strerror})")
                return
            if packet is None:
                return
            if not packet.size:
                continue
            ticks = packet.dts if self._is_avi else packet.pts
            seconds = self._packet_count / self.rate if ticks is None else self._seconds(ticks)
            length = max(float((packet.duration or 0) * self._stream.time_base), 1 / self.rate)
            self._packet_count += 1
            self._reached = max(self._reached, seconds + length)
            yield seconds, packet

    def _seconds(self, ticks: int) -> float:
        return float((ticks - (self._stream.start_time or 0)) * self._stream.time_base)

    def _check_length(self) -> None:
        """Both count and time must fall short, as a trimmed MP4 also counts its hidden frames."""
        stream = self._stream
        stated = float(
            ((stream.frames if self._is_avi else stream.duration) or 0) * stream.time_base
        )
        if self._packet_count < stream.frames and self._reached < stated - 0.5 / self.rate:
            self.losses.gap(f"it ends after {self._reached:.2f} of {stated:.2f} s")

    @contextmanager
    def _noting_gaps(self) -> Iterator[None]:
        """Matroska's demuxer passes over damage and a missing end, and tells only FFmpeg's log."""
        level = av.logging.get_level()
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        try:
            with av.logging.Capture() as lines:
                yield
        finally:
            av.logging.set_level(level)
        for _, origin, text in lines:
            if origin.startswith("matroska"):
                self.losses.gap(text.strip())
