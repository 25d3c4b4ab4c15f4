"""Download and export a tracker's model, so that later starts are quick and need no network."""

import argparse
import shutil
from pathlib import Path

from deeptrack_ros.features.catalogue import BACKBONES
from deeptrack_ros.files import written_whole
from deeptrack_ros.trackers import TRACKER_CHOICE, TRACKERS, create_tracker, tracker_class


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tracker", choices=TRACKERS, default=TRACKER_CHOICE.default)
    parser.add_argument("--backbone", choices=BACKBONES, help="Default: the tracker's own.")
    parser.add_argument(
        "--weights-dir", type=Path, help="Keep the weights in this folder, to carry to a robot."
    )


def run(arguments: argparse.Namespace) -> None:
    given = {"backbone": arguments.backbone, "weights_dir": arguments.weights_dir, "device": "cpu"}
    given = {name: value for name, value in given.items() if value}
    settings = TRACKERS[arguments.tracker].settings.from_values(given)
    if not hasattr(settings, "backbone"):
        print(f"{arguments.tracker} is ready: its networks are part of the package")
        return
    tracker_class(arguments.tracker)  # Says what to install, if torch is missing.
    # Imported here so that `deeptrack --help` does not wait for torch.
    from deeptrack_ros.features.weights import find_weights, place_in_folder

    backbone = BACKBONES[settings.backbone]
    if arguments.weights_dir:
        copy = place_in_folder(backbone, arguments.weights_dir.expanduser())
        if not copy.is_file():
            downloaded = find_weights(backbone)
            with written_whole(copy) as scratch:
                shutil.copyfile(downloaded, scratch)
    create_tracker(arguments.tracker, **given)
    print(f"{arguments.tracker} is ready, with {find_weights(backbone, settings.weights_dir)}")
