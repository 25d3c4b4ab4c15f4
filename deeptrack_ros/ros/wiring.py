"""Topics, services and timers that end together, and whose callbacks cannot end the node."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from deeptrack_ros.errors import InputError

TICK_SECONDS = 0.1

logger = logging.getLogger(__name__)


def wall_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer that also runs while simulated time stands still."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def guarded(refusal: str, action: Callable[..., None], *arguments: Any) -> bool:
    """Whether `action` ended well. `refusal` starts the message about an InputError."""
    try:
        action(*arguments)
    except InputError as error:
        logger.warning("%s: %s", refusal, error)
    except Exception:  # A robot is better served by a log line than by a dead node.
        logger.exception("%s, through a fault in deeptrack_ros", refusal)
    else:
        return True
    return False


class Wiring(ExitStack):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self.node = node
        self._on_tick: list[Callable[[], None]] = []

    def every_tick(self, action: Callable[[], None]) -> None:
        if not self._on_tick:  # One timer for all, since each wake-up costs an idle robot time.
            self.callback(self.node.destroy_timer, wall_timer(self.node, TICK_SECONDS, self._tick))
        self._on_tick.append(action)
        self.callback(self._on_tick.remove, action)

    def publisher(self, kind: type, topic: str, qos: QoSProfile | int = 10) -> Publisher:
        publisher = self.node.create_publisher(kind, topic, qos)
        self.callback(self.node.destroy_publisher, publisher)
        return publisher

    def service(self, kind: type, name: str, answer: Callable[[Any, Any], Any]) -> None:
        self.callback(self.node.destroy_service, self.node.create_service(kind, name, answer))

    def _tick(self) -> None:
        for action in list(self._on_tick):
            guarded("a timer failed", action)
