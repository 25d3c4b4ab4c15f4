"""The entry point of `deeptrack`."""

import argparse
import logging
import signal
import sys
from collections.abc import Sequence

from deeptrack_ros.cli import bench, compare, evaluate, fetch_weights, track
from deeptrack_ros.errors import DeeptrackError

COMMANDS = {
    "track": track,
    "compare": compare,
    "eval": evaluate,
    "bench": bench,
    "fetch-weights": fetch_weights,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="deeptrack", description="Follow one target in video.")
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
    except (DeeptrackError, OSError) as error:
        print(f"deeptrack: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("deeptrack: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
