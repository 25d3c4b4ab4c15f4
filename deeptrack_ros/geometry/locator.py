"""Joins tracked frames to a calibration, depth and TF, each of which may come early or late.

A node and a bag reader drive it alike: add each input as it comes, then `take` what is ready.
It never raises for an input that does not fit. It gives no result, and logs why.
"""

from typing import Any

import numpy as np

from deeptrack_ros.clock import FrameClock
from deeptrack_ros.complaints import Complaint
from deeptrack_ros.errors import InputError
from deeptrack_ros.geometry.lens import Lens
from deeptrack_ros.geometry.pairing import LONGEST_WAIT, DepthImage, Pairing
from deeptrack_ros.geometry.placing import Placer
from deeptrack_ros.geometry.ranging import Mask, Position, Rangefinder
from deeptrack_ros.geometry.registration import check_same_view
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.geometry.transforms import TransformBuffer
from deeptrack_ros.geometry.views import Located, Placed, View
from deeptrack_ros.targets.target import Report
from deeptrack_ros.types import Array

# Seconds for which a result may be missing before that is explained.
GRACE = 1.0


class Locator:
    def __init__(self, clock: FrameClock, settings: GeometrySettings) -> None:
        """`clock` is the session's."""
        self.settings, self._clock = settings, clock
        self.transforms = TransformBuffer()
        self._info: Any = None
        self._last_view: View | None = None
        self._pairing = Pairing(clock)
        self._placer = Placer(clock, self.transforms, settings.target_frame)
        self._rangefinders: dict[str, Rangefinder] = {}
        self._no_bearing = Complaint("no bearing from camera_info", clock)
        self._unpaired = Complaint("no 3D position", clock, LONGEST_WAIT + GRACE)
        self._unregistered = Complaint("depth is not registered to the image", clock)
        self._unusable = Complaint("no 3D position", clock, GRACE)
        self._no_range = Complaint("no range", clock, GRACE)
        self.needs_moving_transforms = bool(settings.target_frame)
        """Whether /tf is worth reading, beside /tf_static."""

    def add_calibration(self, info: Any) -> None:
        """`info` has the fields of a sensor_msgs/CameraInfo. The image's own beats another's."""
        ours = self._last_view and self._last_view.header.frame_id
        if self._info is None or self._info.header.frame_id != ours or info.header.frame_id == ours:
            self._info = info

    def add_depth(self, depth: DepthImage) -> None:
        self._pairing.add_depth(depth)

    def add_view(self, view: View) -> None:
        last, self._last_view = self._last_view, view
        if last and view.stamp < last.stamp:
            self.transforms.forget_moving()
        if last and _id(last.followed) != _id(view.followed):
            self._placer.forget()
        if not view.reports:
            self.forget_targets()
            return
        self._pairing.add_view(view)
        if depth := self._pairing.last_depth:
            self._unpaired.note(self._why_unpaired(view, depth))
        elif self.settings.target_frame:
            self._unpaired.note("target_frame needs depth, and none has come")

    def forget_targets(self) -> None:
        """An input that comes late must not bring back a target that was dropped."""
        self._pairing.forget_views()
        self._placer.forget()
        self._unpaired.clear()
        self._rangefinders = {}

    def check_frame(self, frame_id: str) -> None:
        """Raises InputError unless that is the frame of the images."""
        if view := self._last_view:
            self._check_frame(frame_id, view)

    def bearing(self, view: View) -> Array | None:
        """The unit ray to the followed target's box, whether that is seen or predicted."""
        if self._info is None or view.followed is None:
            return None
        try:
            [ray] = self._lens(view).rays(view.followed.estimate.box.centre[None], view.size)
        except InputError as error:
            self._no_bearing.note(error)
            return None
        return ray / np.linalg.norm(ray)

    def take(self) -> tuple[list[Located], list[Placed]]:
        located = []
        for view, depth in self._pairing.take(self.settings.depth_tolerance, self._is_registered):
            try:
                located.append(self._locate(view, depth))
                self._unusable.clear()
            except InputError as error:
                self._unusable.note(error)
        return located, self._placer.take()

    def _check_frame(self, frame_id: str, view: View) -> None:
        try:
            check_same_view(self.transforms, frame_id, view.header.frame_id, view.stamp)
        except InputError:
            self.needs_moving_transforms = True
            raise

    def _lens(self, view: View) -> Lens:
        if self._info is None:
            raise InputError("depth needs camera_info, and none has come")
        try:
            self._check_frame(self._info.header.frame_id, view)
        except InputError as error:
            raise InputError(f"the calibration is another camera's: {error}") from None
        return Lens(self._info, self.settings.rectified)

    def _is_registered(self, view: View, depth: DepthImage) -> bool:
        self._unpaired.clear()
        try:
            self._check_frame(depth.frame_id, view)
        except InputError as error:
            self._unregistered.note(error)
            return False
        return True

    def _why_unpaired(self, view: View, depth: DepthImage) -> str:
        if (silence := self._clock.now - depth.arrived) > LONGEST_WAIT:
            return f"no new depth image has come for {silence:.0f} s"
        gap = view.stamp - depth.stamp
        return (
            f"the newest depth image is {abs(gap):.3f} s {'behind' if gap > 0 else 'ahead'}; "
            "synchronise the streams in the driver, or see depth_tolerance"
        )

    def _locate(self, view: View, depth: DepthImage) -> Located:
        lens, depths = self._lens(view), depth.decode().as_set(self.settings, view.size)
        known = self._rangefinders
        self._rangefinders = {r.id: known.get(r.id, Rangefinder()) for r in view.reports}
        positions: list[tuple[Report, Position]] = []
        reason = ""
        for report in filter(lambda report: report.estimate.visible, view.reports):
            try:
                position = self._rangefinders[report.id].locate(
                    report.estimate, view.size, depths, lens, view.time, _mask_of(report)
                )
            except InputError as error:
                reason = f"target {report.id!r}: {error}"
                continue
            positions.append((report, position))
            still_followed = self._last_view and _id(self._last_view.followed) == report.id
            if self.settings.target_frame and still_followed:
                self._placer.add(view, position)
        if reason:
            self._no_range.note(reason)
        else:
            self._no_range.clear()
        return Located(view, positions)


def _id(report: Report | None) -> str | None:
    return report.id if report else None


def _mask_of(report: Report) -> Mask | None:
    values, region = report.internals.mask, report.internals.region
    return None if values is None or region is None else Mask(values, region)
