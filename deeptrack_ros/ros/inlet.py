"""A subscription that adapts to its publishers, and says so when it cannot."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from deeptrack_ros.ros.wiring import Wiring

LATCHED = DurabilityPolicy.TRANSIENT_LOCAL
# Seconds that a topic which the user named may go without a publisher.
PATIENCE = 5.0

logger = logging.getLogger(__name__)


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Inlet:
    """Hands over all the messages that wait, oldest first.

    It takes whichever of `kinds` is published, with the publishers' reliability: best effort loses
    large messages, but reliable gets none from a best-effort publisher.
    """

    def __init__(
        self,
        wiring: Wiring,
        kinds: Sequence[type],
        topic: str,
        depth: int,
        on_messages: Callable[[list[Any]], None],
        latched: bool | None = False,
    ) -> None:
        """With `latched` None, it reads old messages if every publisher keeps them."""
        self._wiring, self._node, self._on_messages = wiring, wiring.node, on_messages
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._given_topic, self._depth, self._latched = topic, depth, latched
        self._subscription: Any = None
        self._subscribe(kinds[0], self._profile([]))
        self.topic: str = self._node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        """Those of a type that it takes."""
        self._last_published = time.monotonic()
        wiring.callback(self._unsubscribe)
        wiring.every_tick(self._match)

    def drain(self, *taken: Any) -> None:
        """The executor takes one message a round, and in no order between topics."""
        messages = list(taken)
        if self._subscription is not None:
            with (handle := self._subscription.handle):
                while len(messages) < self._depth and (m := handle.take_message(self._kind, False)):
                    messages.append(m[0])
        if messages:
            self._on_messages(messages)

    def expect_if_remapped(self) -> None:
        """Warn for as long as nobody publishes a topic that the user named."""
        if self.topic != self._node.resolve_topic_name(self._given_topic, only_expand=True):
            self._wiring.every_tick(self._warn_of_absence)

    def _match(self) -> None:
        offers = self._node.get_publishers_info_by_topic(self.topic)
        self.publishers = [offer for offer in offers if offer.topic_type in self._kinds]
        if offers:
            self._last_published = time.monotonic()
        elif self._subscription is not None:
            return
        for other in {offer.topic_type for offer in offers} - set(self._kinds):
            logger.warning(
                "%s is ignored: it is published as %s, and this node takes %s",
                *(self.topic, other, " or ".join(self._kinds)),
            )
        offered = [self._kinds[offer.topic_type] for offer in self.publishers]
        kind = offered[0] if offered and self._kind not in offered else self._kind
        qos = self._profile([offer.qos_profile for offer in self.publishers])
        if self._subscription is not None and kind is not self._kind:
            self._unsubscribe()  # DDS frees the topic's old type only once this callback has ended.
        elif self._subscription is None or (offered and qos != self._qos):
            self._unsubscribe()
            self._subscribe(kind, qos)
            how = qos.reliability.name.lower()
            logger.info("now reading %s as %s %s", self.topic, how, type_name(kind))

    def _profile(self, offers: Sequence[QoSProfile]) -> QoSProfile:
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        all_latch = offers and all(offer.durability == LATCHED for offer in offers)
        if self._latched or (self._latched is None and all_latch):
            qos.durability = LATCHED
        return qos

    def _warn_of_absence(self) -> None:
        if time.monotonic() - self._last_published > PATIENCE:
            below = [
                name
                for name, _ in self._node.get_topic_names_and_types()
                if name.startswith(f"{self.topic}/") and self._node.count_publishers(name)
            ]
            hint = f"; did you mean {' or '.join(sorted(below))}?" if below else ""
            logger.warning(
                "nothing publishes %s, given as `%s`%s", self.topic, self._given_topic, hint
            )

    def _subscribe(self, kind: type, qos: QoSProfile) -> None:
        self._subscription = self._node.create_subscription(
            kind, self._given_topic, self.drain, qos
        )
        self._kind, self._qos = kind, qos

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
