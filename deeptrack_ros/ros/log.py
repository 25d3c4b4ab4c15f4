"""Sends the library's log to ROS, and keeps a fault that recurs on every frame from flooding it."""

import logging
import time
from collections import Counter

import rclpy.logging

# In each window, a warning is said once, and any one kind of line at most so many times.
WINDOW_SECONDS = 5.0
MOST_WARNINGS, MOST_NOTES = 20, 100


def log_through(name: str) -> None:
    """With a node's logger's name, the lines reach /rosout too."""
    logger = logging.getLogger("deeptrack_ros")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_RosHandler(name)], False


class _RosHandler(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._logger = rclpy.logging.get_logger(name)
        self._window_end = 0.0
        self._kinds: Counter[str] = Counter()
        self._warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._is_news(record):
            return
        # rclpy ties a severity to each calling line.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))

    def _is_news(self, record: logging.LogRecord) -> bool:
        if time.monotonic() > self._window_end:
            self._window_end = time.monotonic() + WINDOW_SECONDS
            self._kinds, self._warnings = Counter(), set()
        text, is_warning = record.getMessage(), record.levelno >= logging.WARNING
        most = MOST_WARNINGS if is_warning else MOST_NOTES
        if text in self._warnings or self._kinds[record.msg] >= most:
            return False
        self._kinds[record.msg] += 1
        if is_warning:
            self._warnings.add(text)
        return True
