"""Follow a box through a video, an image folder, a webcam or a bag."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from deeptrack_ros.boxes import as_box, clip_to_frame
from deeptrack_ros.cli.options import add_group, add_setting_options, given_group, given_settings
from deeptrack_ros.errors import InputError
from deeptrack_ros.files import refuse_to_overwrite, remove_bag
from deeptrack_ros.media.bag_topics import BagSettings, is_bag
from deeptrack_ros.media.box_table import BoxTable
from deeptrack_ros.media.drawing import draw_answer
from deeptrack_ros.media.feeds import BagFeed, Feed, SourceFeed
from deeptrack_ros.media.sources import SOURCE_HELP
from deeptrack_ros.media.video_writer import VideoWriter
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import TRACKER_CHOICE, create_tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help=f"{SOURCE_HELP} Or a bag's folder or file.")
    add("--roi", metavar="x,y,w,h", help="The first frame's box. Default: a bag's own boxes.")
    add("--output", type=Path, help="CSV file of boxes. Default: standard output.")
    add("--video", type=Path, help="Write an annotated video too.")
    add("--bag", type=Path, help="Write a bag of detections and debug images to this new folder.")
    add("--storage", choices=("sqlite3", "mcap"), default="sqlite3", help="Of --bag.")
    add("--overwrite", action="store_true", help="Replace outputs that exist.")
    add("--tracker", default=TRACKER_CHOICE.default, help=TRACKER_CHOICE.allowed)
    add_group(parser, "reading a bag", BagSettings)
    add_group(parser, "targets", SessionSettings)
    add_setting_options(parser)


def run(arguments: argparse.Namespace) -> None:
    box = arguments.roi and as_box(arguments.roi)
    source = Path(arguments.input).expanduser()
    files = [path for path in (arguments.output, arguments.video) if path]
    refuse_to_overwrite(files, source, arguments.overwrite, arguments.bag)
    feed: Feed
    if is_bag(source):
        feed = BagFeed(source, given_group(arguments, BagSettings), with_boxes=not box)
    else:
        feed = SourceFeed(arguments.input)
    if not (box or feed.has_boxes):
        raise InputError(f"{arguments.input} holds no box to start on; give --roi x,y,w,h")
    box = box and clip_to_frame(box, feed.first_size)
    video = arguments.video and VideoWriter(arguments.video, feed.rate)
    settings = given_group(arguments, SessionSettings)
    session = Session(create_tracker(arguments.tracker, **given_settings(arguments)), settings)
    if box:
        session.request(Request(box))
    _write_outputs(arguments, feed, session, video)


def _write_outputs(
    arguments: argparse.Namespace, feed: Feed, session: Session, video: VideoWriter | None
) -> None:
    with ExitStack() as stack:
        if feed.count is None:  # Ctrl-C is the normal end of a webcam.
            stack.enter_context(suppress(KeyboardInterrupt))
        signals = stack.enter_context(_held_signals())
        file, bag = sys.stdout, None
        if arguments.output:
            file = stack.enter_context(arguments.output.open("w", encoding="utf-8", newline=""))
        if video:
            stack.enter_context(closing(video))
        if arguments.bag:
            from deeptrack_ros.media.result_bag import ResultBag  # Slow to import.

            remove_bag(arguments.bag)
            bag = stack.enter_context(closing(ResultBag(arguments.bag, arguments.storage)))
        table = BoxTable(file)
        for played in tqdm(feed.play(session), None, feed.count, disable=file.isatty()):
            table.write(played.number, played.stamp, played.answer.reports)
            image = None
            with suppress(InputError):  # A damaged frame that no target needed.
                image = draw_answer(played.answer) if video or bag else None
            if video and image is not None:
                video.write(image)
            if bag:
                bag.write(played, image)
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
