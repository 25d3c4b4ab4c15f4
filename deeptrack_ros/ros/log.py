"""Sends the library's log to ROS without flooding it, and keeps its warnings for /diagnostics."""

import logging
import time
from collections import Counter

import rclpy.logging

from deeptrack_ros.complaints import REPEAT_SECONDS, gist

# In each window, a warning is said once, and any one kind of line at most so many times.
WINDOW_SECONDS = 5.0
MOST_WARNINGS, MOST_NOTES = 20, 100
# A warning is current for this long after it was last given.
CURRENT_SECONDS = REPEAT_SECONDS + 1
MOST_CURRENT, LONGEST_WARNING = 8, 400


def log_through(name: str) -> None:
    """With a node's logger's name, the lines reach /rosout too."""
    logger = logging.getLogger("deeptrack_ros")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_RosHandler(name)], False


class CurrentWarnings(logging.Handler):
    """While it is entered, it notes every warning of the library."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._latest: dict[str, tuple[float, str]] = {}

    def __enter__(self) -> "CurrentWarnings":
        logging.getLogger("deeptrack_ros").addHandler(self)
        return self

    def __exit__(self, *error: object) -> None:
        logging.getLogger("deeptrack_ros").removeHandler(self)

    @property
    def texts(self) -> list[str]:
        oldest = time.monotonic() - CURRENT_SECONDS
        return [text for when, text in list(self._latest.values()) if when > oldest]

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()[:LONGEST_WARNING]
        self._latest[gist(text)] = time.monotonic(), text
        if len(self._latest) > MOST_CURRENT:
            del self._latest[min(self._latest, key=self._latest.__getitem__)]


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
