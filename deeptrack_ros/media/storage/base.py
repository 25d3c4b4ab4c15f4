"""What the readers of all formats have in common."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol


class Channel(NamedTuple):
    topic: str
    type_name: str
    is_ros1: bool = False
    """Whether its messages are in ROS 1's serialisation, and not in CDR."""


# A message's channel, the nanoseconds at which it was recorded, and its bytes.
Stored = tuple[Channel, int, bytes]


class Storage(Protocol):
    counts: Counter[Channel]
    start: int
    end: int

    def messages(self, channels: Collection[Channel], start: int) -> Iterator[Stored]:
        """Those recorded at or after `start`, in the order of time."""

    def close(self) -> None: ...
