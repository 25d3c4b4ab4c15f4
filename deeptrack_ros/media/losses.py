"""What of an input could not be read. The rest is still used, and the command fails afterwards."""

import logging

from deeptrack_ros.errors import InputError

MOST_NAMED = 10

logger = logging.getLogger(__name__)


class IncompleteInput(InputError):
    """Raised once all that could be read has been dealt with."""


class Losses:
    def __init__(self, name: object, unit: str) -> None:
        """`unit` is what the input is made of, such as "frame"."""
        self._name, self._unit = name, unit
        self._skipped = 0
        self._gaps: list[str] = []

    def skip(self, what: object, reason: object) -> None:
        self._skipped += 1
        if self._skipped <= MOST_NAMED:
            logger.warning("skipped %s: %s", what, reason)

    def gap(self, reason: str) -> None:
        """For a loss that cannot be counted, such as a missing end."""
        if reason not in self._gaps:
            self._gaps.append(reason)

    def check(self) -> None:
        count = f"skipped {self._skipped} damaged {self._unit}{'s' * (self._skipped != 1)}"
        if parts := [count] * bool(self._skipped) + self._gaps[:MOST_NAMED]:
            raise IncompleteInput(f"{self._name} was read only in part: {'; '.join(parts)}")
