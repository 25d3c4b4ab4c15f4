"""The entry point of `deeptrack`."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from deeptrack_ros.cli import bench, compare, evaluate, fetch_weights, track
from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.files import writing
from deeptrack_ros.media.losses import IncompleteInput

COMMANDS = {
    "track": track,
    "compare": compare,
    "eval": evaluate,
    "bench": bench,
    "fetch-weights": fetch_weights,
}
# The outputs hold all that could be read, but part of the input could not.
INCOMPLETE = 3


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *others: Any, **named: Any) -> None:
        from importlib.metadata import version  # Slow to import.

        print(f"deeptrack {version('deeptrack_ros')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="deeptrack", description="Follow one target in video.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)

    logging.basicConfig(format="deeptrack: %(message)s")
    logging.getLogger("deeptrack_ros").setLevel(logging.INFO)
    # SIGTERM then closes the outputs as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        arguments.run(arguments)
        with writing("standard output"):
            sys.stdout.flush()
    except (DeeptrackError, OSError) as error:
        print(f"deeptrack: error: {error}", file=sys.stderr)
        _drop_unwritable_output()
        return INCOMPLETE if isinstance(error, IncompleteInput) else 1
    except KeyboardInterrupt:
        print("deeptrack: interrupted", file=sys.stderr)
        return 130
    return 0


def _drop_unwritable_output() -> None:
    """Or Python would try it again at exit, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    sys.exit(main())
