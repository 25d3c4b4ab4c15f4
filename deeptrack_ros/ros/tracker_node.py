"""The `deeptrack` node: its parameters and its lifecycle."""

import ctypes
import gc
import logging
import sys
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNodeMixin, LifecycleState, TransitionCallbackReturn

from deeptrack_ros.boxes import as_box
from deeptrack_ros.errors import DeeptrackError, InputError, SettingError
from deeptrack_ros.geometry.settings import GeometrySettings
from deeptrack_ros.ros import process
from deeptrack_ros.ros.log import log_through
from deeptrack_ros.ros.outputs import Outputs
from deeptrack_ros.ros.parameters import ConfiguredNode
from deeptrack_ros.ros.pipeline import Pipeline
from deeptrack_ros.ros.settings import NodeSettings
from deeptrack_ros.ros.wiring import Wiring
from deeptrack_ros.targets.requests import Request
from deeptrack_ros.targets.session import Session
from deeptrack_ros.targets.settings import SessionSettings
from deeptrack_ros.trackers import TRACKERS, create_tracker

NAME = "deeptrack"
SUCCESS = TransitionCallbackReturn.SUCCESS

logger = logging.getLogger(__name__)


class TrackerNode(LifecycleNodeMixin, ConfiguredNode):
    def __init__(self) -> None:
        ConfiguredNode.__init__(self, NAME)
        LifecycleNodeMixin.__init__(self)
        log_through(self.get_logger().name)
        settings = self._settings = self.declare_settings(NodeSettings)
        self._geometry = self.declare_settings(GeometrySettings)
        self._session_settings = self.declare_settings(SessionSettings)
        self._tracker_settings = self.declare_settings(TRACKERS[settings.tracker].settings)
        self.refuse_other_parameters()
        try:
            self._first_box = as_box(settings.initial_roi) if settings.initial_roi else None
        except InputError as error:
            raise SettingError(f"initial_roi: {error}") from None
        self._session: Session | None = None
        self._pipeline: Pipeline | None = None
        self._active = Wiring(self)
        # These outlive every transition, so that `idle` reaches whoever asks.
        self._outputs = Outputs(Wiring(self))
        self._survive_invalid_transitions()
        self.on_changes(self._change)

    def start(self) -> bool:
        """Whether it went well; the log says why not."""
        if not self._settings.autostart:
            self._outputs.publish_state(None, camera_silent=False)
            return True
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def stop(self) -> None:
        self._active.close()
        self._pipeline = None

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            model = create_tracker(self._settings.tracker, **asdict(self._tracker_settings))
        except Exception as error:  # rclpy would swallow it without a word.
            logger.error("%s", error, exc_info=not isinstance(error, DeeptrackError | OSError))
            return TransitionCallbackReturn.FAILURE
        self._session = Session(model, self._session_settings)
        return SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._session is not None
        self._active = Wiring(self)
        self._pipeline = Pipeline(
            self._active, self._session, self._outputs, self._settings, self._geometry
        )
        if self._first_box:
            self._session.request(Request(self._first_box))
            self._first_box = None
        self._outputs.publish_state(None, camera_silent=False)
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        return SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        if self._session is not None:
            self._session.close()  # rclpy's executor may still hold a callback that refers to it.
        self._session = None
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # Or the freed model's memory stays with this process.
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _change(self, values: Mapping[str, Any]) -> None:
        self._settings = self._settings.changed(values)
        self._geometry = self._geometry.changed(values)
        self._session_settings = self._session_settings.changed(values)
        self._tracker_settings = self._tracker_settings.changed(values)
        if self._session is not None:
            self._session.change(values)
        if self._pipeline is not None:
            self._pipeline.change(values)

    def _survive_invalid_transitions(self) -> None:
        """rclpy raises out of the executor when asked, by id, for one that does not exist."""
        service = next(service for service in self.services if service.srv_type is ChangeState)
        change_state = service.callback

        def answer(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                logger.warning("transition %d is not possible now", request.transition.id)
                return response

        service.callback = answer


def _serve(running: process.Process) -> None:
    node = TrackerNode()
    if not node.start():
        raise DeeptrackError("the node could not start")
    running.spin(node)
    node.stop()


def main() -> int:
    return process.run(NAME, _serve)


if __name__ == "__main__":
    sys.exit(main())
