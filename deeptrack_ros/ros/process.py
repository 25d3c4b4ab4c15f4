"""A ROS process's life: starting, logging, and ending cleanly on an error or a signal."""

import logging
import signal
from collections.abc import Callable
from types import FrameType

import rclpy
import rclpy.logging
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from deeptrack_ros.errors import DeeptrackError

# The longest that a signal waits to be noticed.
WAKE_SECONDS = 0.2


class Process:
    """Spins nodes until a signal asks it to stop."""

    def __init__(self) -> None:
        self.stopping = False
        self._spinning = False
        self.executor = SingleThreadedExecutor()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)

    def spin(self, node: Node, until: Callable[[], bool] = lambda: False) -> None:
        self._spinning = True
        self.executor.add_node(node)
        while not (self.stopping or until()):
            self.executor.spin_once(WAKE_SECONDS)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # Loading a model is cut short. A callback is left to finish: rclpy turns an exception
        # in the middle of one into errors of its own.
        already, self.stopping = self.stopping, True
        if not (already or self._spinning):
            raise KeyboardInterrupt


def run(name: str, body: Callable[[Process], None], ros_args: list[str] | None = None) -> int:
    """Run `body` with ROS started, and return the exit code."""
    logger = logging.getLogger("deeptrack_ros")
    logger.setLevel(logging.INFO)
    logger.addHandler(_RosLogHandler(name))
    logger.propagate = False
    try:
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        logger.error(
            "ROS could not start: %s\nIn a list, write all whole numbers or all decimals; "
            'a box can also be text, such as "10,20.5,30,40".',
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


def log_through(node: Node) -> None:
    """Send the library's log to this node's, and so to /rosout."""
    logging.getLogger("deeptrack_ros").handlers = [_RosLogHandler(node.get_logger().name)]


class _RosLogHandler(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._logger = rclpy.logging.get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each calling line.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())
