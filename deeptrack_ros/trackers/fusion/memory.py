"""What is known of the target's appearance: the locator's templates, and identity descriptors."""

import numpy as np

from deeptrack_ros.features.crop import crop
from deeptrack_ros.trackers.fusion.candidates import likeness
from deeptrack_ros.trackers.fusion.networks import Networks, Response, Templates
from deeptrack_ros.trackers.fusion.tuning import Tuning
from deeptrack_ros.trackers.fusion.windows import Frame, box_plane, window
from deeptrack_ros.types import Array, Box, frame_size


class TemplateMemory:
    """The first view, which never changes, and a recent one that was clear."""

    def __init__(self, networks: Networks, frame: Frame, box: Box) -> None:
        self._networks = networks
        keys, inside = networks.template_keys(frame, box), box_plane(box)
        self.templates = Templates(np.stack([keys, keys]), np.tile(inside, (2, 2, 1, 1)))
        # With the whole box for a mask, the locator finds the true one.
        self.templates.planes[:, 1] = _mask_plane(networks.locate(frame, box, self.templates), box)

    def learn(self, frame: Frame, box: Box, response: Response | None) -> None:
        """`response` gives the mask. With none, the locator is run to find it."""
        self.templates.keys[1] = self._networks.template_keys(frame, box)
        self.templates.planes[1] = box_plane(box)
        response = response or self._networks.locate(frame, box, self.templates)
        self.templates.planes[1, 1] = _mask_plane(response, box)


def _mask_plane(response: Response, box: Box) -> Array:
    region = window(box).moved(-np.array(response.region[:2]))
    region = region.scaled(frame_size(response.mask) / response.region.size)
    inside = box_plane(box)
    return crop(response.mask, region, len(inside), len(inside), fill=(0,)) * (inside > 0)


class Gallery:
    """Descriptors of clear views.

    Anchors are views that cannot have drifted: those that the user gave, and the first few after
    the start. Later views are kept apart from them.
    """

    def __init__(self, descriptor: Array, tuning: Tuning) -> None:
        self._tuning = tuning
        self._anchors = self._views = descriptor[None]

    def likeness(self, descriptors: Array) -> Array:
        """4 x N: the best cosines, of features and of colours, with anchors and with any view."""
        anchors = likeness(descriptors, self._anchors).max(2)
        return np.concatenate(
            [anchors, np.maximum(anchors, likeness(descriptors, self._views).max(2))]
        )

    def anchor(self, descriptor: Array) -> None:
        self._anchors = self._with(self._anchors, descriptor)

    def learn(self, descriptor: Array) -> None:
        if len(self._anchors) < self._tuning.first_anchors:
            self.anchor(descriptor)
        else:
            self._views = self._with(self._views, descriptor)

    def _with(self, views: Array, descriptor: Array) -> Array:
        """When there is no room, the view that is most like a later one goes; never the first."""
        views = np.concatenate([views, descriptor[None]])
        if len(views) <= self._tuning.most_views:
            return views
        repeated = np.triu(likeness(views, views).mean(0), 1).max(1)
        return np.delete(views, 1 + repeated[1:].argmax(), 0)
