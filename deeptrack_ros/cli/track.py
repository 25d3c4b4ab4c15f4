"""Follow a box through a video, an image folder, a webcam or a bag."""

import argparse
import logging
import math
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import cv2

from deeptrack_ros.boxes import as_box, clip_to_frame, describe
from deeptrack_ros.cli.options import (
    add_group,
    add_setting_options,
    given_group,
    given_settings,
    positive,
    seconds,
)
from deeptrack_ros.errors import DeeptrackError, InputError
from deeptrack_ros.files import writing
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.media.bag_files import is_bag
from deeptrack_ros.media.bag_topics import BagSettings
from deeptrack_ros.media.feeds import Feed, Played, SourceFeed
from deeptrack_ros.media.footage import Span
from deeptrack_ros.media.output_places import refuse_to_overwrite
from deeptrack_ros.media.sources import SOURCE_HELP
from deeptrack_ros.media.track_outputs import TrackOutputs
from deeptrack_ros.media.video_writer import VideoWriter
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import TRACKER_CHOICE, create_tracker
from deeptrack_ros.types import Box

USAGE = "%(prog)s INPUT [--roi x,y,w,h] [--output FILE] [--video FILE] [options]"
FRAME_SUFFIXES = (".png", ".jpg", ".jpeg")

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = USAGE
    parser.add_argument("input", metavar="INPUT", help=f"{SOURCE_HELP} Or a bag's folder or file.")
    what = parser.add_argument_group("what to track")
    add = what.add_mutually_exclusive_group().add_argument
    add(
        "--roi",
        metavar="x,y,w,h",
        help="The target's box in the first frame. Default: a bag's own boxes, or else --select.",
    )
    add("--select", action="store_true", help="Drag the box in a window.")
    add("--save-frame", type=Path, metavar="FILE", help="Save the first frame as an image; exit.")
    add = what.add_argument
    add("--start", type=seconds, default=0.0, metavar="TIME", help="In seconds, or as 1:30.")
    add("--end", type=seconds, default=math.inf, metavar="TIME", help="Stop before this time.")

    add = parser.add_argument_group("outputs").add_argument
    add("--output", type=Path, metavar="FILE", help="CSV file of boxes. Default: standard output.")
    add("--video", type=Path, metavar="FILE", help="Write an annotated video too.")
    add("--bag", type=Path, metavar="FOLDER", help="Write a bag of results and debug images too.")
    add("--storage", choices=("sqlite3", "mcap"), default="sqlite3", help="Of --bag.")
    add(
        "--video-width",
        type=positive,
        default=1280,
        metavar="N",
        help="Wider frames are scaled down to this, in --video and --bag. Default: 1280.",
    )
    add("--overwrite", action="store_true", help="Replace outputs that exist.")

    tracker = parser.add_argument_group("the tracker")
    text = f"Takes {TRACKER_CHOICE.allowed}; default {TRACKER_CHOICE.default!r}."
    tracker.add_argument("--tracker", default=TRACKER_CHOICE.default, metavar="NAME", help=text)
    add_group(parser, "reading a bag", BagSettings)
    add_group(parser, "3D from a bag", GeometrySettings)
    add_group(parser, "targets", SessionSettings)
    add_setting_options(parser, tracker)


def run(arguments: argparse.Namespace) -> None:
    box = None if arguments.roi is None else as_box(arguments.roi)
    source = Path(arguments.input).expanduser()
    files = [path for path in (arguments.output, arguments.video, arguments.save_frame) if path]
    if arguments.save_frame and (len(files) > 1 or arguments.bag):
        raise InputError("--save-frame tracks nothing, so it takes no other output")
    refuse_to_overwrite(files, source, arguments.overwrite, arguments.bag)
    with ExitStack() as closers:
        feed = _open_feed(arguments, source, closers)
        if arguments.save_frame:
            _save_frame(feed, arguments.save_frame)
            return
        video = arguments.video and VideoWriter(arguments.video, feed.rate)
        settings = given_group(arguments, SessionSettings)
        geometry = given_group(arguments, GeometrySettings)
        if geometry.target_frame and not feed.has_depth:
            raise InputError("--target-frame needs a bag with depth and camera_info")
        box = box and clip_to_frame(box, feed.first().size)
        session = Session(create_tracker(arguments.tracker, **given_settings(arguments)), settings)
        if box or not feed.has_boxes:
            session.request(Request(box or _select(feed)))
        _write_outputs(arguments, feed, session, geometry, video)
    feed.losses.check()


def _open_feed(arguments: argparse.Namespace, source: Path, closers: ExitStack) -> Feed:
    span = Span(arguments.start, arguments.end)
    if span.end <= span.start:
        raise InputError(f"--end, {span.end:g} s, must be after --start, {span.start:g} s")
    if not is_bag(source):
        return SourceFeed(arguments.input, span)
    from deeptrack_ros.media.bag_feed import BagFeed  # Slow to import.
    from deeptrack_ros.media.bags import BagReader

    bag = closers.enter_context(closing(BagReader(source)))
    with_boxes = not (arguments.roi or arguments.select or arguments.save_frame)
    return BagFeed(bag, given_group(arguments, BagSettings), span, with_boxes)


def _save_frame(feed: Feed, path: Path) -> None:
    if path.suffix.lower() not in FRAME_SUFFIXES:
        raise InputError(f"{path}: a frame's name must end in one of {', '.join(FRAME_SUFFIXES)}")
    with writing(path):
        path.write_bytes(cv2.imencode(path.suffix.lower(), feed.first().decode())[1].tobytes())
    logger.info("saved %s; give the target's box in it as --roi x,y,w,h", path)


def _select(feed: Feed) -> Box:
    try:
        from deeptrack_ros.media.box_window import ask_for_box  # Not every Python has tkinter.

        box = ask_for_box(feed.first)
    except (ImportError, DeeptrackError) as error:
        raise InputError(
            f"there is no box to start on ({error}). Give --roi x,y,w,h; "
            "--save-frame first.png saves the frame to read it from"
        ) from None
    if box is None:
        raise InputError("the window was closed with no box chosen")
    logger.info("to repeat this run, give --roi %s", describe(box))
    return box


def _write_outputs(
    arguments: argparse.Namespace,
    feed: Feed,
    session: Session,
    geometry: GeometrySettings,
    video: VideoWriter | None,
) -> None:
    from tqdm import tqdm

    with ExitStack() as closers:
        if feed.count is None:  # Ctrl-C is the normal end of a webcam.
            closers.enter_context(suppress(KeyboardInterrupt))
        signals = closers.enter_context(_held_signals())
        outputs = TrackOutputs(closers, arguments.video_width)
        if arguments.bag:
            outputs.add_bag(arguments.bag, arguments.storage)
        if video:
            outputs.add_video(video)
        outputs.add_table(arguments.output, feed.has_depth, bool(geometry.target_frame))
        rows_show_progress = not arguments.output and sys.stdout.isatty()
        progress = closers.enter_context(tqdm(total=feed.count, disable=rows_show_progress or None))
        for result in feed.play(session, geometry):
            outputs.write(result)
            progress.update(isinstance(result, Played))
            if signals:
                raise KeyboardInterrupt


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """The first signal is only noted, so that no output is left in the middle of a write."""
    seen: list[int] = []

    def note(number: int, frame: object) -> None:
        seen.append(number)
        if len(seen) > 2:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
