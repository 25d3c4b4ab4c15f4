"""Views of the target, and of look-alikes that were seen while the target was somewhere else."""

from torch import Tensor

from deeptrack_ros.parts.box_network import GRID, HEADS
from deeptrack_ros.parts.correlation_filter import gaussian_label

KEPT = 12
# The weight of a view's cells falls off from its centre with this sigma, as a share of its side.
FOCUS = 0.22
# Added to every distance, so that two near-perfect matches have a ratio near 1.
NOISE = 0.01


class Views:
    """A view is the box network's coarse keys: a unit vector for each cell of a crop."""

    def __init__(self, first: Tensor) -> None:
        weights = gaussian_label(GRID, GRID, FOCUS * GRID, first.device).flatten()
        self._weights = weights / (HEADS * weights.sum())
        # Row 0 keeps the first view for good. The rest are two rings: the target's, the rivals'.
        self._stored = first.new_zeros(1 + 2 * KEPT, first.numel())
        self._stored[0] = first.flatten()
        self._own_count = self._rival_count = 0

    def distances(self, view: Tensor) -> tuple[float, float]:
        """The cosine distance to the nearest view of the target, and to the nearest of a rival."""
        cosines = self._stored @ (view * self._weights).flatten()
        distances = (1 + NOISE - cosines).cpu().tolist()
        return min(distances[: 1 + KEPT]), min(distances[1 + KEPT :])

    def add_own(self, view: Tensor) -> None:
        self._stored[1 + self._own_count % KEPT] = view.flatten()
        self._own_count += 1

    def add_rival(self, view: Tensor) -> None:
        self._stored[1 + KEPT + self._rival_count % KEPT] = view.flatten()
        self._rival_count += 1
