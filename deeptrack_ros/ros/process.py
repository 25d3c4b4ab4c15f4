"""A ROS process's life: starting, logging, and ending cleanly on an error or a signal."""

import logging
import math
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.files import writable
from deeptrack_ros.ros.log import log_through

# The longest that a signal waits to be noticed.
WAKE_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Process:
    """Spins nodes until a signal asks it to stop."""

    def __init__(self) -> None:
        self.stopping = False
        self._spinning = False
        self.executor = SingleThreadedExecutor()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)

    def spin(
        self, node: Node, until: Callable[[], bool] = lambda: False, deadline: float = math.inf
    ) -> None:
        """`deadline` is on the monotonic clock."""
        self._spinning = True
        self.executor.add_node(node)
        while not (self.stopping or until()) and (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(min(left, WAKE_SECONDS))

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # Loading a model is cut short. A callback is left to finish: rclpy turns an exception
        # in the middle of one into errors of its own.
        already, self.stopping = self.stopping, True
        if not (already or self._spinning):
            raise KeyboardInterrupt


def _find_log_folder() -> None:
    """rcl does not start without one that it can write to."""
    usual = os.path.join(os.environ.get("ROS_HOME") or "~/.ros", "log")
    folder = Path(os.path.expanduser(os.environ.get("ROS_LOG_DIR") or usual))
    os.environ["ROS_LOG_DIR"] = str(writable(folder))


def run(name: str, body: Callable[[Process], None], ros_args: list[str] | None = None) -> int:
    """Run `body` with ROS started, and return the exit code."""
    log_through(name)
    try:
        _find_log_folder()
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
    except DeeptrackError as error:
        logger.error("%s", error)
        return 1
    except RuntimeError as error:
        logger.error(
            "ROS could not start: %s\nCheck the arguments and the parameter file's YAML. A list "
            'must be all whole numbers or all decimals; a box can be text: "10,20.5,30,40".',
            error,
        )
        return 1
    try:
        body(Process())
    except KeyboardInterrupt:
        pass
    except (DeeptrackError, OSError) as error:
        logger.error("%s", error)
        return 1
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
    return 0
