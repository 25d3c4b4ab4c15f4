"""What the node does while it is active."""

import logging
from collections.abc import Mapping
from typing import Any

from std_msgs.msg import Header, UInt64
from std_srvs.srv import Trigger

from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.media.messages import seconds_of
from deeptrack_ros.ros.box_inputs import BoxInputs
from deeptrack_ros.ros.camera import Camera
from deeptrack_ros.ros.debug_output import DebugOutput
from deeptrack_ros.ros.diagnostics import Diagnostics
from deeptrack_ros.ros.messages import LATCHED
from deeptrack_ros.ros.outputs import Outputs
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.ros.spatial import Spatial
from deeptrack_ros.ros.wiring import Wiring, guarded
from deeptrack_ros.targets.session import Session
from deeptrack_ros.types import Picture

logger = logging.getLogger(__name__)


class Pipeline:
    """Lives until `wiring` is closed."""

    def __init__(
        self,
        wiring: Wiring,
        session: Session,
        outputs: Outputs,
        settings: NodeSettings,
        geometry: GeometrySettings,
    ) -> None:
        self._node, self._session, self._outputs = wiring.node, session, outputs
        self._settings = settings
        self._frame_id, self._silent, self._may_settle = "", False, True
        self._handled = self._unsettled = 0
        self._handled_output = wiring.publisher(UInt64, "~/handled", LATCHED)
        self._debug = DebugOutput(wiring)
        self._spatial = Spatial(wiring, session.clock, geometry, self._count)
        self._inputs = BoxInputs(wiring, session, self._spatial.locator.check_frame, self._on_boxes)
        camera = self._camera = Camera(
            wiring,
            settings.image_transport,
            self._on_frame,
            self._on_skipped,
            self._count,
            session.clock,
            lambda: bool(session.reports),
        )
        self._inputs.take_clicks(camera.base_topic, lambda: 1.0)
        self._inputs.take_clicks(self._debug.topic, lambda: self._debug.zoom)
        self._diagnostics = Diagnostics(
            wiring, camera, session.device_name, lambda: (session.reports, self._silent)
        )
        wiring.service(Trigger, "~/reset", self._on_reset)
        wiring.every_tick(self._watch)
        wiring.callback(self._stop)
        self._handled_output.publish(UInt64())
        logger.info("ready: %s on %s", settings.tracker, camera.topic)

    def change(self, values: Mapping[str, Any]) -> None:
        self._settings = self._settings.changed(values)
        self._spatial.change(values)

    def _on_frame(self, header: Header, picture: Picture) -> None:
        self._inputs.drain()
        answer = self._session.process(picture, seconds_of(header.stamp))
        self._frame_id, self._silent, self._may_settle = header.frame_id, False, True
        self._outputs.publish(header, answer.reports, answer.followed)
        self._diagnostics.note_answer(header, answer.seconds)
        self._publish_state()
        self._spatial.publish(header, answer)
        self._debug.publish(header, answer)

    def _on_skipped(self, header: Header, picture: Picture) -> None:
        self._inputs.drain()
        self._session.skip(picture, seconds_of(header.stamp))

    def _on_boxes(self, count: int) -> None:
        # Once between two frames, so that a flood cannot starve them. The rest wait for a tick.
        self._unsettled += count
        if self._may_settle:
            self._may_settle = False
            self._settle()

    def _count(self, count: int) -> None:
        self._handled += count
        self._handled_output.publish(UInt64(data=self._handled))

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._inputs.drain()
        ids = [report.id for report in self._session.reports]
        self._session.reset()
        self._spatial.locator.forget_targets()
        self._publish_state()
        response.success = True
        response.message = f"dropped {', '.join(ids)}" if ids else "there was no target"
        return response

    def _watch(self) -> None:
        if not self._silent and self._camera.silent_for >= self._settings.frame_timeout:
            self._silent = True
            self._withdraw_detections()
        self._settle()

    def _settle(self) -> None:
        guarded("a box was not started on", self._session.settle)
        self._publish_state()
        if self._unsettled:  # Only now, so that a player's next message finds these dealt with.
            self._count(self._unsettled)
            self._unsettled = 0

    def _stop(self) -> None:
        self._withdraw_detections()
        self._session.reset()
        self._session.forget_frames()
        self._publish_state()

    def _withdraw_detections(self) -> None:
        """So that no robot drives on a stale box."""
        if self._session.reports:
            stamp = self._node.get_clock().now().to_msg()
            self._outputs.publish(Header(stamp=stamp, frame_id=self._frame_id), [], None)

    def _publish_state(self) -> None:
        self._outputs.publish_state(self._session.followed, self._silent)
