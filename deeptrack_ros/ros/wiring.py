"""Topics, services and timers that end together, and whose callbacks cannot end the node."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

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
        for action in self._on_tick:
            guarded("a timer failed", action)


class Inlet:
    """A subscription that hands over all the messages that wait, oldest first."""

    def __init__(
        self,
        wiring: Wiring,
        kind: type,
        topic: str,
        depth: int,
        on_messages: Callable[[list[Any]], None],
    ) -> None:
        self._node, self._kind, self._on_messages = wiring.node, kind, on_messages
        self._given_topic, self._depth = topic, depth
        self._subscribe(QoSProfile(depth=depth))
        self.topic: str = self._subscription.topic_name
        wiring.callback(lambda: self._node.destroy_subscription(self._subscription))

    def drain(self, *taken: Any) -> None:
        """The executor takes one message a round, and in no order between topics."""
        messages, handle = list(taken), self._subscription.handle
        with handle:
            while len(messages) < self._depth and (more := handle.take_message(self._kind, False)):
                messages.append(more[0])
        if messages:
            self._on_messages(messages)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        self._subscription = self._node.create_subscription(
            self._kind, self._given_topic, self.drain, qos
        )


class SensorInlet(Inlet):
    """Follows its publishers' QoS.

    Best effort loses large messages, but reliable gets none from a best-effort publisher.
    """

    def __init__(self, wiring: Wiring, *arguments: Any, may_latch: bool = False) -> None:
        super().__init__(wiring, *arguments)
        self._may_latch = may_latch
        wiring.every_tick(self._match)

    def _match(self) -> None:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        if not offers:
            return
        wanted = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            wanted.reliability = ReliabilityPolicy.BEST_EFFORT
        latched = DurabilityPolicy.TRANSIENT_LOCAL
        if self._may_latch and all(offer.durability == latched for offer in offers):
            wanted.durability = latched
        if wanted != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)
            logger.info("now reading %s as %s", self.topic, wanted.reliability.name.lower())
