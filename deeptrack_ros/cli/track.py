"""Follow a box through a video, an image folder or a webcam."""

import argparse
import csv
import itertools
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tqdm import tqdm

from deeptrack_ros.boxes import as_box, clip_to_frame
from deeptrack_ros.cli.options import add_setting_options, given_settings
from deeptrack_ros.errors import InputError
from deeptrack_ros.files import refuse_to_overwrite
from deeptrack_ros.media.sources import SOURCE_HELP, Frame, open_source
from deeptrack_ros.media.video_writer import VideoWriter
from deeptrack_ros.targets.session import Session, Target
from deeptrack_ros.trackers import TRACKER_CHOICE, create_tracker
from deeptrack_ros.types import frame_size

COLUMNS = ("frame", "stamp", "x", "y", "w", "h", "score", "state", "visible", "vx", "vy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help=SOURCE_HELP)
    parser.add_argument("--roi", required=True, metavar="x,y,w,h", help="The first frame's box.")
    parser.add_argument("--output", type=Path, help="CSV file of boxes. Default: standard output.")
    parser.add_argument("--video", type=Path, help="Write an annotated video too.")
    parser.add_argument("--overwrite", action="store_true", help="Replace outputs that exist.")
    parser.add_argument("--tracker", default=TRACKER_CHOICE.default, help=TRACKER_CHOICE.allowed)
    add_setting_options(parser)


def run(arguments: argparse.Namespace) -> None:
    box = as_box(arguments.roi)
    outputs = [path for path in (arguments.output, arguments.video) if path]
    refuse_to_overwrite(outputs, Path(arguments.input), arguments.overwrite)
    source = open_source(arguments.input)
    video = arguments.video and VideoWriter(arguments.video, source.rate)
    first = next(source.frames, None)
    if first is None:
        raise InputError(f"{arguments.input} has no frame that can be read")
    box = clip_to_frame(box, frame_size(first.image))
    session = Session(create_tracker(arguments.tracker, **given_settings(arguments)))
    session.start(box)

    with ExitStack() as stack:
        if source.count is None:  # Ctrl-C is the normal end of a webcam.
            stack.enter_context(suppress(KeyboardInterrupt))
        if video:
            stack.enter_context(closing(video))
        file = stack.enter_context(arguments.output.open("w")) if arguments.output else sys.stdout
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS)
        frames = itertools.chain([first], source.frames)
        for frame in tqdm(frames, total=source.count, unit="frame", disable=file.isatty()):
            session.process(frame.image, frame.stamp)
            table.writerow(_row(frame, session.target))
            if video:
                video.write(session.draw(frame.image))


def _row(frame: Frame, target: Target | None) -> list[object]:
    if target is None:
        return [frame.number, f"{frame.stamp:.4f}", *["nan"] * 4, 0, "idle", 0, "nan", "nan"]
    estimate = target.estimate
    return [
        frame.number,
        f"{frame.stamp:.4f}",
        *(f"{value:.2f}" for value in estimate.box),
        f"{estimate.score:.3f}",
        estimate.state,
        int(estimate.visible),
        *(f"{value:.1f}" for value in estimate.velocity),
    ]
