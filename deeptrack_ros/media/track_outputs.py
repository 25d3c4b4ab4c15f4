"""The files that `deeptrack track` writes as it goes."""

import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from deeptrack_ros.errors import InputError
from deeptrack_ros.files import writing
from deeptrack_ros.media.box_table import BoxTable
from deeptrack_ros.media.drawing import draw_answer
from deeptrack_ros.media.feeds import Played, Result
from deeptrack_ros.media.video_writer import VideoWriter

if TYPE_CHECKING:
    from deeptrack_ros.media.result_bag import ResultBag


class TrackOutputs:
    """`closers` finishes them, so they are readable however the run ends."""

    def __init__(self, closers: ExitStack, widest: int) -> None:
        self._closers, self._widest = closers, widest
        self._video: VideoWriter | None = None
        self._bag: ResultBag | None = None

    def add_table(self, path: Path | None, has_depth: bool, has_pose: bool) -> None:
        self._table_name = path or "standard output"
        with writing(self._table_name):
            self._file = path.open("w", encoding="utf-8", newline="") if path else sys.stdout
            self._table = BoxTable(self._file, has_depth, has_pose)
        self._closers.callback(self._close_table)

    def add_video(self, video: VideoWriter) -> None:
        self._video = self._closers.enter_context(closing(video))

    def add_bag(self, folder: Path, storage: str) -> None:
        from deeptrack_ros.media.result_bag import ResultBag  # Slow to import.

        self._bag = self._closers.enter_context(closing(ResultBag(folder, storage)))

    def write(self, result: Result) -> None:
        with writing(self._table_name):
            self._table.write(result)
        image = None
        if isinstance(result, Played) and (self._video or self._bag):
            with suppress(InputError):  # A damaged frame that no target needed.
                image = draw_answer(result.answer, self._widest)
            if self._video and image is not None:
                self._video.write(image, result.stamp)
        if self._bag:
            self._bag.write(result, image)

    def _close_table(self) -> None:
        with writing(self._table_name):
            self._table.flush()
            if self._file is sys.stdout:
                self._file.flush()
            else:
                self._file.close()
